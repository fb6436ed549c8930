package org.stepfence.cli.check;

import java.util.List;
import java.util.stream.Stream;
import org.stepfence.cli.slurm.SlurmConf;
import org.stepfence.proctrack.config.RuleSet;
import org.stepfence.proctrack.config.Selector;
import org.stepfence.proctrack.config.Setting;
import org.stepfence.proctrack.config.Setting.Assignment;

/** Settings of slurm.conf that defeat a rule or a host, in any tree. */
record SettingsCheck(Findings found, SlurmConf slurm, RuleSet rules) {
  void run(boolean schedulesMemory, boolean stepsHaveOwnJvm) {
    memory(schedulesMemory);
    if (stepsHaveOwnJvm) {
      fairVictim(found.about(Finding.Topic.SERVICE));
    }
    if (slurm.mentions("LaunchParameters", "slurmstepd_memlock_all") && stepsHaveOwnJvm) {
      found.warning(
          "slurmstepd_memlock_all would pin an embedded JVM, so each step starts one in another process; run the node service, with host=auto or host=service");
    }
    if (slurm.mentions("NamespaceType", "linux") && !stepsHaveOwnJvm) {
      found.warning(
          "under namespace/linux, a step in a new pid namespace cannot use the node service; keep CLONE_NEWPID out of its settings, or set host=embedded");
    }
    if (slurm.mentions("JobAcctGatherParams", "OverMemoryKill")) {
      found.warning(
          "with OverMemoryKill, Slurm ends steps by its own samples, and we cannot explain those kills; remove it from JobAcctGatherParams");
    }
    if (slurm.number("VSizeFactor", 0) > 0) {
      found.note(
          "VSizeFactor also limits address space, which can fail a job inside its memory limit; remove it to count only memory in use");
    }
    List<RuleSet.Mention> qos = rules.mentions(Selector.QOS);
    if (!qos.isEmpty() && !slurm.mentions("AccountingStorageType", "slurmdbd")) {
      found.warning(
          qos.get(0).origin()
              + ": jobs have no QOS without accounting_storage/slurmdbd; select by something else");
    }
  }

  private void memory(boolean schedulesMemory) {
    // The default depends on the release.
    boolean isSet = slurm.value("SelectTypeParameters").isPresent();
    boolean everywhere = slurm.mentions("SelectTypeParameters", "_Memory");
    List<Assignment<?>> perCpu = uses(Setting.DEFAULT_MEMORY_PER_CPU);
    List<Assignment<?>> factors = uses(Setting.REQUESTED_MEMORY_FACTOR);
    List<Assignment<?>> caps =
        uses(
            Setting.JOB_MEMORY_CAP_PER_CPU,
            Setting.JOB_MEMORY_CAP_PER_NODE,
            Setting.JOB_MEMORY_CAP_TOTAL,
            Setting.USER_MEMORY_QUOTA,
            Setting.ALL_JOBS_MEMORY_CAP);
    if (everywhere && !perCpu.isEmpty()) {
      found.warning(
          perCpu.get(0)
              + " is for jobs to which Slurm allocates no memory, but it schedules memory here; use JobMemoryCapPerCPU, or Slurm's DefMemPerCPU");
    }
    if (isSet && !everywhere && perCpu.isEmpty() && caps.isEmpty()) {
      found.warning(
          (factors.isEmpty()
                  ? "Slurm does not schedule memory and no rule limits it, so jobs may have no limit"
                  : "RequestedMemoryFactor does not limit a job that asks for no memory or for --mem=0, and no other rule does")
              + "; set DefaultMemoryPerCPU or AllJobsMemoryCap");
    }
    // Where only some partitions schedule memory, the factor serves the others.
    if ((isSet ? everywhere : schedulesMemory) && !factors.isEmpty()) {
      found.warning(
          factors.get(0)
              + " has no effect on jobs to which Slurm allocates memory, and it schedules memory here; use SelectTypeParameters=CR_Core to overcommit, or AllowedRAMSpace in cgroup.conf");
    }
  }

  private void fairVictim(Findings service) {
    List<Assignment<?>> shared = uses(Setting.ALL_JOBS_MEMORY_CAP, Setting.USER_MEMORY_QUOTA);
    if (shared.isEmpty()) {
      return;
    }
    String cause =
        shared.get(0)
            + " is shared by several jobs, and without the node service the kernel picks the victim, which may be a job within its share";
    String fix = "; run 'systemctl enable --now stepfence', with host=auto or host=service";
    rules.uses(Setting.KILL_FIRST).stream()
        .filter(Assignment::value)
        .findFirst()
        .ifPresentOrElse(
            first -> service.warning(cause + ", so " + first + " has no effect" + fix),
            () -> service.note(cause + fix));
  }

  private List<Assignment<?>> uses(Setting<?>... keys) {
    return Stream.of(keys).<Assignment<?>>flatMap(key -> rules.uses(key).stream()).toList();
  }
}

package org.stepfence.cli.check;

import static org.stepfence.cli.check.Finding.Topic.SERVICE;
import static org.stepfence.cli.check.Finding.Topic.SLURM;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.stepfence.cli.slurm.SlurmConf;
import org.stepfence.proctrack.config.RuleSet;
import org.stepfence.proctrack.config.Selector;
import org.stepfence.proctrack.config.Setting;
import org.stepfence.proctrack.config.Setting.Assignment;

/** Settings of slurm.conf that defeat a rule or a host, in any tree. */
record SettingsCheck(
    SlurmConf slurm, boolean schedulesMemory, RuleSet rules, ServiceCheck service) {
  List<Finding> findings() {
    List<Finding> findings = new ArrayList<>();
    memory().ifPresent(findings::add);
    factor().ifPresent(findings::add);
    fairVictim().ifPresent(findings::add);
    if (slurm.mentions("LaunchParameters", "slurmstepd_memlock_all") && service.stepsHaveOwnJvm()) {
      findings.add(
          SLURM.warning(
              "slurmstepd_memlock_all would pin an embedded JVM, so each step starts one in another process; run the node service, with host=auto or host=service"));
    }
    if (slurm.mentions("NamespaceType", "linux") && !service.stepsHaveOwnJvm()) {
      findings.add(
          SLURM.warning(
              "under namespace/linux, a step in a new pid namespace cannot use the node service; keep CLONE_NEWPID out of its settings, or set host=embedded"));
    }
    if (slurm.mentions("JobAcctGatherParams", "OverMemoryKill")) {
      findings.add(
          SLURM.warning(
              "with OverMemoryKill, Slurm ends steps by its own samples, and we cannot explain those kills; remove it from JobAcctGatherParams"));
    }
    if (slurm.number("VSizeFactor").orElse(0) > 0) {
      findings.add(
          SLURM.note(
              "VSizeFactor also limits address space, which can fail a job inside its memory limit; remove it to count only memory in use"));
    }
    if (!slurm.mentions("AccountingStorageType", "slurmdbd")) {
      rules.mentions(Selector.QOS).stream()
          .findFirst()
          .ifPresent(
              qos ->
                  findings.add(
                      SLURM.warning(
                          qos.origin()
                              + ": jobs have no QOS without accounting_storage/slurmdbd; select by something else")));
    }
    return findings;
  }

  private Optional<Finding> memory() {
    if (slurm.value("SelectTypeParameters").isEmpty()) {
      return Optional.empty(); // The default depends on the release.
    }
    if (slurm.mentions("SelectTypeParameters", "_Memory")) {
      return rules.uses(Setting.DEFAULT_MEMORY_PER_CPU).stream()
          .findFirst()
          .map(
              line ->
                  SLURM.warning(
                      line
                          + " is for jobs to which Slurm allocates no memory, but it schedules memory here; use JobMemoryCapPerCPU, or Slurm's DefMemPerCPU"));
    }
    boolean limited =
        Stream.of(
                Setting.DEFAULT_MEMORY_PER_CPU,
                Setting.JOB_MEMORY_CAP_PER_CPU,
                Setting.JOB_MEMORY_CAP_PER_NODE,
                Setting.JOB_MEMORY_CAP_TOTAL,
                Setting.USER_MEMORY_QUOTA,
                Setting.ALL_JOBS_MEMORY_CAP)
            .anyMatch(key -> !rules.uses(key).isEmpty());
    if (limited) {
      return Optional.empty();
    }
    return Optional.of(
        SLURM.warning(
            (rules.uses(Setting.REQUESTED_MEMORY_FACTOR).isEmpty()
                    ? "Slurm does not schedule memory and no rule limits it, so jobs may have no limit"
                    : "RequestedMemoryFactor does not limit a job that asks for no memory or for --mem=0, and no other rule does")
                + "; set DefaultMemoryPerCPU or AllJobsMemoryCap"));
  }

  private Optional<Finding> factor() {
    // Where only some partitions schedule memory, the factor serves the others.
    boolean everywhere =
        slurm.value("SelectTypeParameters").isEmpty()
            ? schedulesMemory
            : slurm.mentions("SelectTypeParameters", "_Memory");
    return rules.uses(Setting.REQUESTED_MEMORY_FACTOR).stream()
        .findFirst()
        .filter(line -> everywhere)
        .map(
            line ->
                SLURM.warning(
                    line
                        + " has no effect on jobs to which Slurm allocates memory, and it schedules memory here; use SelectTypeParameters=CR_Core to overcommit, or AllowedRAMSpace in cgroup.conf"));
  }

  private Optional<Finding> fairVictim() {
    Optional<Assignment<?>> shared =
        Stream.of(Setting.ALL_JOBS_MEMORY_CAP, Setting.USER_MEMORY_QUOTA)
            .<Assignment<?>>flatMap(key -> rules.uses(key).stream())
            .findFirst();
    if (shared.isEmpty() || !service.stepsHaveOwnJvm()) {
      return Optional.empty();
    }
    String cause =
        shared.get()
            + " is shared by several jobs, and without the node service the kernel picks the victim, which may be a job within its share";
    String fix = "; run 'systemctl enable --now stepfence', with host=auto or host=service";
    return Optional.of(
        rules.uses(Setting.KILL_FIRST).stream()
            .filter(Assignment::value)
            .findFirst()
            .map(first -> SERVICE.warning(cause + ", so " + first + " has no effect" + fix))
            .orElse(SERVICE.note(cause + fix)));
  }
}

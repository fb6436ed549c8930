package org.stepfence.cli.check;

import static org.stepfence.cli.check.Finding.Topic.LIMITS;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import org.stepfence.api.Size;
import org.stepfence.cli.slurm.Placement;
import org.stepfence.cli.slurm.SlurmFiles;
import org.stepfence.proctrack.config.JobSettings;
import org.stepfence.proctrack.config.NodeRules;
import org.stepfence.proctrack.config.Setting;
import org.stepfence.proctrack.config.Setting.Assignment;
import org.stepfence.proctrack.config.Setting.TaskMemory;
import org.stepfence.spi.Text;

/** The limits that jobs get from us and not from Slurm, so that none comes as a surprise. */
record LimitsCheck(SlurmFiles slurm, NodeRules rules, boolean v2, Optional<Hardware> hardware) {
  private static final String ONLY_OFF =
      "; to keep jobs as under Slurm alone, set Enforce=no for them";

  List<Finding> findings() {
    Placement placement = slurm.placement();
    List<Finding> findings = new ArrayList<>();
    // ConstrainSwapSpace alone also makes Slurm write a limit, which we keep.
    if (slurm.schedulesMemory() && !placement.constrainsMemory()) {
      findings.add(
          LIMITS.note(
              "the kernel holds each job to the memory that Slurm allocated and kills above it, which Slurm does only with task/cgroup and ConstrainRAMSpace=yes"
                  + ONLY_OFF));
    }
    findings.addAll(swap(!placement.holdsMemory(v2)));
    if (!placement.constrainsCores() && rules.some(job -> job.get(Setting.CONSTRAIN_CORES))) {
      findings.add(
          LIMITS.note(
              "jobs are confined to their allocated cores, which Slurm does only with task/cgroup and ConstrainCores=yes; to let them use other cores, set ConstrainCores=no in plugin.conf"));
      hardware.flatMap(this::lostCores).ifPresent(findings::add);
    }
    // In Slurm's v2 tree, ending a step's processes is left to Slurm whatever tracks them.
    if (!placement.tracks() && !(v2 && placement.holdsMemory(v2))) {
      findings.add(
          LIMITS.note(
              "processes that outlive their step, such as daemons, are ended with it, which Slurm ensures only with proctrack/cgroup"
                  + ONLY_OFF));
    }
    findings.addAll(caps());
    return findings.isEmpty()
        ? List.of(LIMITS.ok("jobs get no limit that Slurm does not enforce already"))
        : findings;
  }

  private List<Finding> swap(boolean ownTree) {
    List<Finding> findings = new ArrayList<>();
    if (ownTree && rules.some(job -> !job.isSet(Setting.SWAP_CAP))) {
      findings.add(
          LIMITS.note(
              "jobs may use no swap, since SwapCap is 0 by default in our own tree; to let them swap, set SwapCap=none"));
    }
    boolean slurmAllowsNone =
        slurm.placement().constrainsMemory()
            && slurm.cgroupConf().isYes("ConstrainSwapSpace")
            && slurm.cgroupConf().value("AllowedSwapSpace").orElse("0").matches("[0.]+");
    if (!slurmAllowsNone) {
      set(Setting.SWAP_CAP, job -> job.get(Setting.SWAP_CAP).isPresent(), "the swap of a job")
          .ifPresent(findings::add);
    }
    return findings;
  }

  private List<Finding> caps() {
    return List.of(
            size(Setting.JOB_MEMORY_CAP_PER_NODE, "a job's memory on this node"),
            size(Setting.JOB_MEMORY_CAP_PER_CPU, "a job's memory for each of its CPUs"),
            size(Setting.JOB_MEMORY_CAP_TOTAL, "a job's memory on all of its nodes"),
            size(Setting.DEFAULT_MEMORY_PER_CPU, "a job to which Slurm allocates no memory"),
            set(
                Setting.REQUESTED_MEMORY_FACTOR,
                job -> job.get(Setting.REQUESTED_MEMORY_FACTOR).isPresent(),
                "a job to which Slurm allocates no memory, to that multiple of its request"),
            size(Setting.USER_MEMORY_QUOTA, "the memory of all of a user's jobs on this node"),
            set(
                Setting.ALL_JOBS_MEMORY_CAP,
                job -> job.get(Setting.ALL_JOBS_MEMORY_CAP).isPresent(),
                "the memory of all jobs on this node together"),
            set(
                Setting.DEFAULT_TASK_MEMORY,
                job -> job.get(Setting.DEFAULT_TASK_MEMORY) != TaskMemory.Word.NONE,
                "each task's memory, unless its user gives --fence-task-mem"),
            set(
                Setting.MAX_PROCESSES,
                job -> job.get(Setting.MAX_PROCESSES).isPresent(),
                "a job's processes and threads"))
        .stream()
        .flatMap(Optional::stream)
        .toList();
  }

  private Optional<Finding> size(Setting<Optional<Size>> key, String what) {
    return set(key, job -> job.get(key).isPresent(), what);
  }

  /** One note for a key, however many lines set it. */
  private Optional<Finding> set(Setting<?> key, Predicate<JobSettings> limits, String what) {
    List<Assignment<?>> lines = rules.assignments(key, limits);
    if (lines.isEmpty()) {
      return Optional.empty();
    }
    return Optional.of(
        LIMITS.note(
            lines.get(0)
                + (lines.size() == 1
                    ? " limits "
                    : " and " + Text.count(lines.size() - 1, "other line") + " limit ")
                + what
                + "; to leave that to Slurm, write "
                + key
                + "=none there"));
  }

  /**
   * Before 23.11, Slurm finds a core's threads by the configured count and not the hardware's. So
   * the CPUs of the node's line are the machine's first threads, core by core.
   */
  private Optional<Finding> lostCores(Hardware real) {
    if (slurm.release().filter(release -> release.isBefore(23, 11)).isEmpty()) {
      return Optional.empty();
    }
    return slurm
        .conf()
        .shapeOf(rules.node())
        .flatMap(
            line -> {
              int reached = real.coresOfFirst(line.cores() * line.threadsPerCore());
              return reached >= Math.min(line.cores(), real.cores())
                  ? Optional.empty()
                  : Optional.of(
                      LIMITS.warning(
                          "slurm.conf gives "
                              + rules.node()
                              + " "
                              + Text.count(line.threadsPerCore(), "thread")
                              + " per core, but it has "
                              + real.threadsPerCore()
                              + ", so Slurm before 23.11 maps jobs to sibling threads, and they are confined to "
                              + reached
                              + " of its "
                              + real.cores()
                              + " cores; put the sockets, cores and threads that 'slurmd -C' prints in the node's line, or set ConstrainCores=no in plugin.conf"));
            });
  }
}

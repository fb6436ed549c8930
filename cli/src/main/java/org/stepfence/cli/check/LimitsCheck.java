package org.stepfence.cli.check;

import java.util.List;
import java.util.Optional;
import org.stepfence.api.IdSet;
import org.stepfence.cli.slurm.Placement;
import org.stepfence.cli.slurm.SlurmConf.NodeShape;
import org.stepfence.cli.slurm.SlurmFiles;
import org.stepfence.proctrack.config.NodeRules;
import org.stepfence.proctrack.config.Setting;
import org.stepfence.proctrack.config.Setting.TaskMemory;
import org.stepfence.spi.Text;

/** The limits that jobs get from us and not from Slurm, so that none comes as a surprise. */
record LimitsCheck(Findings found, SlurmFiles slurm, NodeRules rules) {
  private static final String ONLY_OFF =
      "; to keep jobs as under Slurm alone, set Enforce=no for them";

  /** What {@code none} is, in each type that a limit has. */
  private static final List<Object> NONE = List.of(Optional.empty(), TaskMemory.Word.NONE);

  /** {@code cores} has the threads of each, if the kernel shows them. */
  void run(boolean v2, List<IdSet> cores) {
    Placement placement = slurm.placement();
    // ConstrainSwapSpace alone also makes Slurm write a limit, which we keep.
    if (slurm.schedulesMemory() && !placement.constrainsMemory()) {
      found.note(
          "the kernel holds each job to the memory that Slurm allocated and kills above it, which Slurm does only with task/cgroup and ConstrainRAMSpace=yes"
              + ONLY_OFF);
    }
    swap(!placement.holdsMemory(v2));
    if (!placement.constrainsCores() && rules.some(job -> job.get(Setting.CONSTRAIN_CORES))) {
      found.note(
          "jobs are confined to their allocated cores, which Slurm does only with task/cgroup and ConstrainCores=yes; to let them use other cores, set ConstrainCores=no in plugin.conf");
      if (slurm.isBefore(23, 11) && !cores.isEmpty()) {
        slurm.conf().shapeOf(rules.node()).ifPresent(line -> lostCores(line, cores));
      }
    }
    // In Slurm's v2 tree, ending a step's processes is left to Slurm whatever tracks them.
    if (!placement.tracks() && !(v2 && placement.holdsMemory(v2))) {
      found.note(
          "processes that outlive their step, such as daemons, are ended with it, which Slurm ensures only with proctrack/cgroup"
              + ONLY_OFF);
    }
    caps();
    lending(v2);
    sizing(v2);
    found.okUnlessFound("jobs get no limit that Slurm does not enforce already");
  }

  private void swap(boolean ownTree) {
    if (ownTree && rules.some(job -> !job.isSet(Setting.SWAP_CAP))) {
      found.note(
          "jobs may use no swap, since SwapCap is 0 by default in our own tree; to let them swap, set SwapCap=none");
    }
    boolean slurmAllowsNone =
        slurm.placement().constrainsMemory()
            && slurm.cgroupConf().isYes("ConstrainSwapSpace")
            && slurm.cgroupConf().value("AllowedSwapSpace").orElse("0").matches("[0.]+");
    if (!slurmAllowsNone) {
      cap(Setting.SWAP_CAP, "the swap of a job");
    }
  }

  private void caps() {
    cap(Setting.JOB_MEMORY_CAP_PER_NODE, "a job's memory on this node");
    cap(Setting.JOB_MEMORY_CAP_PER_CPU, "a job's memory for each of its CPUs");
    cap(Setting.JOB_MEMORY_CAP_TOTAL, "a job's memory on all of its nodes");
    cap(Setting.DEFAULT_MEMORY_PER_CPU, "a job to which Slurm allocates no memory");
    cap(
        Setting.REQUESTED_MEMORY_FACTOR,
        "a job to which Slurm allocates no memory, to that multiple of its request");
    cap(Setting.USER_MEMORY_QUOTA, "the memory of all of a user's jobs on this node");
    cap(Setting.ALL_JOBS_MEMORY_CAP, "the memory of all jobs on this node together");
    cap(Setting.DEFAULT_TASK_MEMORY, "each task's memory, unless its user gives --fence-task-mem");
    cap(Setting.MAX_PROCESSES, "a job's processes and threads");
  }

  private void lending(boolean v2) {
    Object line =
        rules
            .assignments(Setting.BORROW_MEMORY, job -> job.get(Setting.BORROW_MEMORY).isPresent())
            .stream()
            .findFirst()
            .orElse(null);
    if (line == null) {
      return;
    }
    String notLent = "nothing is lent for " + line + ", since ";
    if (!v2) {
      found.warning(notLent + "that needs cgroup v2; boot with it, or write BorrowMemory=none");
    } else if (!slurm.schedulesMemory()) {
      found.warning(
          notLent
              + "Slurm allocates no memory; add Memory to SelectTypeParameters, or write BorrowMemory=none");
    } else if (slurm.placement().constrainsMemory()) {
      found.warning(
          notLent
              + "Slurm limits memory itself; set ConstrainRAMSpace=no and ConstrainSwapSpace=no in cgroup.conf");
    } else {
      found.note(line + " lets jobs borrow memory beyond their allocation while the node has room");
    }
  }

  private void sizing(boolean v2) {
    for (Object line :
        rules.assignments(Setting.AUTO_SIZE, job -> job.get(Setting.AUTO_SIZE)).stream()
            .limit(1)
            .toList()) {
      Optional<String> obstacle =
          v2
              ? slurm.obstacleToSizing()
              : Optional.of("that needs cgroup v2; boot with it, or write AutoSize=no");
      if (!rules.some(job -> job.get(Setting.ADMIN_COMMENT) != Setting.CommentFormat.NO)) {
        obstacle = Optional.of("it learns only from the jobs' comments; set AdminComment=yes");
      }
      obstacle.ifPresentOrElse(
          why -> found.warning("no job is sized for " + line + ", since " + why),
          () ->
              found.note(
                  line
                      + " lets 'stepfence size' lower what pending jobs reserve, if it runs on some host"));
    }
  }

  /** One note for a key, however many lines set it. */
  private void cap(Setting<?> key, String what) {
    List<String> lines =
        rules.assignments(key, job -> !NONE.contains(job.get(key))).stream()
            .map(String::valueOf)
            .distinct()
            .toList();
    if (!lines.isEmpty()) {
      found.note(
          lines.get(0)
              + (lines.size() == 1
                  ? " limits "
                  : " and " + Text.count(lines.size() - 1, "other line") + " limit ")
              + what
              + "; to leave that to Slurm, write "
              + key
              + "=none there");
    }
  }

  /**
   * Before 23.11, Slurm finds a core's threads by the configured count and not the hardware's. So
   * the CPUs of the node's line are the machine's first threads, core by core.
   */
  private void lostCores(NodeShape line, List<IdSet> cores) {
    int threads = cores.stream().mapToInt(IdSet::size).max().orElseThrow();
    int reached = (line.cores() * line.threadsPerCore() + threads - 1) / threads;
    if (reached < Math.min(line.cores(), cores.size())) {
      found.warning(
          "slurm.conf gives "
              + rules.node()
              + " "
              + Text.count(line.threadsPerCore(), "thread")
              + " per core, but it has "
              + threads
              + ", so Slurm before 23.11 maps jobs to sibling threads, and they are confined to "
              + reached
              + " of its "
              + cores.size()
              + " cores; put the sockets, cores and threads that 'slurmd -C' prints in the node's line, or set ConstrainCores=no in plugin.conf");
    }
  }
}

package org.stepfence.proctrack.cgroup;

import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import org.stepfence.api.IdSet;
import org.stepfence.api.LimitKind;
import org.stepfence.api.NodeFault;
import org.stepfence.api.Refusal;
import org.stepfence.api.Size;
import org.stepfence.api.Task;
import org.stepfence.proctrack.cgroup.Layout.Branch;
import org.stepfence.proctrack.config.Setting.OomPolicy;
import org.stepfence.proctrack.kernel.KernelException;
import org.stepfence.proctrack.plan.Limit;
import org.stepfence.proctrack.plan.Plan;
import org.stepfence.proctrack.plan.Planner.ExistingLimits;

/** Writes a step's plan into its cgroups. From the job down, a limit is only ever lowered. */
public record Fencer(Cgroups cgroups, Layout layout, Plan plan) {
  /** What Slurm has written, before we write anything. */
  public static ExistingLimits survey(Cgroups cgroups, Layout layout) {
    if (layout.branches().isEmpty() || layout.memory().own()) {
      return ExistingLimits.ownTree(cgroups::ram);
    }
    Branch branch = layout.memory();
    Memory memory = cgroups.memory();
    // Slurm slows a step down only where it does so for the job.
    Optional<Size> jobHigh = memory.high(branch.job());
    return new ExistingLimits(
        cgroups::ram,
        false,
        new HashSet<>(branch.tasks()).size() < branch.tasks().size(),
        memory.limit(branch.job()),
        memory.limit(branch.step()),
        memory.swapLimit(branch.step()),
        jobHigh,
        jobHigh.isEmpty() ? jobHigh : memory.high(branch.step()));
  }

  /**
   * Creates our own folders down to the step, which then keeps those above from being removed. Call
   * it under the tree's lock.
   */
  public void createStep() {
    for (Branch branch : layout.branches()) {
      if (branch.own()) {
        createWithAncestors(branch.root(), branch.controllers());
        cgroups.create(branch.user().orElseThrow(), branch.controllers());
        if (branch.controllers().contains(Controller.CPUSET)) {
          followHotplug(branch);
        }
        cgroups.create(branch.job(), branch.controllers());
        if (branch.controllers().contains(Controller.CPUSET)) {
          requireCpus(branch.root());
          // Before the step exists: a v1 cpuset cannot shrink below a child's.
          cgroups.cpuset().setCpus(branch.job(), plan.jobCpus());
        }
        cgroups.create(branch.step(), branch.controllers());
      } else {
        // Slurm may have left some off.
        cgroups.enableDownTo(branch.root(), branch.step(), branch.controllers());
      }
    }
  }

  private void createWithAncestors(Path cgroup, Set<Controller> controllers) {
    Path parent = Cgroups.parent(cgroup);
    if (!cgroups.exists(parent) || isOursToEnable(parent, controllers)) {
      createWithAncestors(parent, controllers);
    }
    cgroups.create(cgroup, controllers);
  }

  // A controller that a later job wants must be turned on further up too, but never in systemd's
  // units.
  private boolean isOursToEnable(Path cgroup, Set<Controller> controllers) {
    if (cgroup.equals(cgroups.top(controllers.iterator().next())) || Cgroups.isSystemds(cgroup)) {
      return false;
    }
    for (Controller controller : controllers) {
      if (!cgroups.offers(cgroup, controller)) {
        return true;
      }
    }
    return false;
  }

  private void followHotplug(Branch cpuset) {
    // No admin has set the cpuset of a v1 root that we chose ourselves.
    if (Cgroups.parent(cpuset.root())
        .equals(cgroups.top(Controller.CPUSET).resolve(Branch.OWN_FOLDER))) {
      cgroups.cpuset().followParent(Cgroups.parent(cpuset.root()));
      cgroups.cpuset().followParent(cpuset.root());
    }
    cgroups.cpuset().followParent(cpuset.user().orElseThrow());
  }

  private void requireCpus(Path root) {
    Optional<IdSet> available = cgroups.cpus(root);
    if (available.isPresent() && !available.get().containsAll(plan.jobCpus())) {
      throw new NodeFault(
          "cannot give the job CPUs "
              + plan.jobCpus()
              + ": "
              + root
              + " has only "
              + available.get()
              + "; widen its cpuset, or keep the other CPUs from jobs with CpuSpecList in slurm.conf");
    }
  }

  /**
   * Has the kernel stop a job that may borrow at its reservation, until a loan moves that {@code
   * memory.high}. Slurm can leave the cgroup of a requeued job's earlier run, so the first step
   * starts afresh.
   */
  public void closeGate(Plan.Loan loan, boolean joinsJob) {
    Path job = layout.memory().job();
    if (!joinsJob || cgroups.memory().high(job).isEmpty()) {
      cgroups.memory().setLimit(job, plan.job().map(Limit::size));
      cgroups.memory().setHigh(job, Optional.of(loan.reservation()));
    }
  }

  /** Limits the job and the step, then each task, and only then moves the tasks in. */
  public void fence(List<Task> tasks, ExistingLimits surveyed) {
    holdJob();
    boolean slurmHasSetIt =
        cgroups.isV2()
            && plan.step().isPresent()
            && surveyed.slurmStepLimit().equals(Optional.of(plan.step().get().size()))
            && surveyed.slurmSwap().equals(plan.swap());
    if (!slurmHasSetIt) {
      limitMemory(layout.memory().step(), plan.step());
    }
    if (plan.constrainCores()) {
      limitCpus();
    }
    limitProcesses();
    for (Branch branch : layout.own()) {
      branch.tasks().forEach(task -> cgroups.create(task, branch.controllers()));
    }
    limitTasks();
    for (Branch branch : layout.own()) {
      tasks.forEach(task -> cgroups.attach(branch.tasks().get(task.localId()), task.pid()));
    }
  }

  /**
   * The writes by which a task's epilog joins our own tree. Slurm forks it from slurmstepd, which
   * is in none of our cgroups.
   */
  public void fenceTaskEpilogs(BiConsumer<Path, String> write) {
    for (Branch branch : layout.own()) {
      if (!cgroups.isV2() && branch.controllers().contains(Controller.CPUSET)) {
        write.accept(branch.step().resolve("cgroup.clone_children"), "1");
      }
      write.accept(branch.taskEpilogs().resolve("cgroup.procs"), "0");
    }
    // With slurmstepd's immunity, an epilog that passed the limit would hang the step.
    if (layout.memory().own()) {
      write.accept(Path.of("/proc/self/oom_score_adj"), "0");
    }
  }

  /**
   * In Slurm's tree, puts back the step's limit, which Slurm rewrites when a job's memory is
   * lowered.
   */
  public void renew(boolean withJob) {
    if (!layout.memory().own()) {
      unlessGone(
          () -> {
            if (withJob) {
              holdJob();
            }
            limitMemory(layout.memory().step(), plan.step());
          });
    }
  }

  /**
   * Slurm may remove a step's cgroups before our last hook, and a write that fails for that is no
   * failure.
   */
  public void unlessGone(Runnable writes) {
    try {
      writes.run();
    } catch (KernelException e) {
      if (cgroups.exists(layout.memory().step())) {
        throw e;
      }
    }
  }

  /** Sets the job's limit, or puts it back: Slurm resets it in its tree whenever a step starts. */
  public void holdJob() {
    Branch memory = layout.memory();
    if (memory.own() || cgroups.isV2()) {
      limitMemory(memory.job(), plan.job());
    } else if (plan.job().isPresent()) {
      // A memsw below Slurm's own figure would fail its next write, so on v1 only steps limit swap.
      cgroups.memory().tighten(memory.job(), plan.job().get().size());
    }
  }

  private void limitMemory(Path cgroup, Optional<Limit> limit) {
    limit.ifPresent(ram -> cgroups.memory().tighten(cgroup, ram.size()));
    plan.swap().ifPresent(swap -> cgroups.memory().tightenSwap(cgroup, swap));
  }

  private void limitCpus() {
    Branch cpuset = layout.cpuset();
    if (cpuset.own()) {
      cgroups.cpuset().setCpus(cpuset.step(), plan.stepCpus());
    } else {
      cgroups.cpuset().narrow(cpuset.step(), plan.stepCpus());
      cgroups.cpuset().narrow(cpuset.job(), plan.jobCpus());
    }
  }

  /**
   * Holds the job to {@code MaxProcesses}. In Slurm's v2 tree the job's cgroup also holds its
   * slurmstepds, which die if they cannot start a thread; so there each step gets what the others
   * leave.
   */
  private void limitProcesses() {
    Optional<Branch> pids = layout.find(Controller.PIDS);
    if (pids.isEmpty() || plan.maxProcesses().isEmpty()) {
      return;
    }
    if (pids.get().own()) {
      cgroups.tracker().limitCount(pids.get().job(), plan.maxProcesses().get());
    } else {
      shareProcesses(processesOfSteps(cgroups, pids.get().job()));
    }
  }

  /** In Slurm's v2 tree: how many each of a job's steps has, by the cgroup that limits them. */
  public static Map<Path, Long> processesOfSteps(Cgroups cgroups, Path job) {
    Map<Path, Long> running = new HashMap<>();
    for (Path step : cgroups.children(job)) {
      running.put(step.resolve("user"), cgroups.tracker().count(step.resolve("user")));
    }
    return running;
  }

  /** Gives the step what the job's other steps leave. Call it again as they change. */
  public void shareProcesses(Map<Path, Long> running) {
    Path own = layout.find(Controller.PIDS).orElseThrow().step();
    long others =
        running.values().stream().mapToLong(Long::longValue).sum() - running.getOrDefault(own, 0L);
    cgroups.tracker().limitCount(own, Math.max(0, plan.maxProcesses().orElseThrow() - others));
  }

  private void limitTasks() {
    Branch memory = layout.memory();
    for (int i = 0; i < plan.tasks().size(); i++) {
      Optional<Limit> limit = plan.tasks().get(i);
      Path task = memory.tasks().get(i);
      if (memory.isAlone(i)) {
        limitMemory(task, limit);
      } else if (limit.isPresent() && limit.get().kind() == LimitKind.TASK) {
        throw new Refusal(
            "cannot hold a task to "
                + limit.get()
                + ": Slurm does not keep the tasks apart here;"
                + " use --fence-task-mem=none, or ask your admins for task/cgroup with ConstrainRAMSpace=yes");
      }
      if (plan.killsTasks() && (memory.isAlone(i) || plan.onOom() != OomPolicy.TASK)) {
        cgroups.memory().killTogether(task);
      }
      plan.promised().ifPresent(each -> cgroups.memory().protect(task, each));
    }
    if (plan.promised().isPresent()) {
      double bytes = (double) plan.promised().get().bytes() * plan.tasks().size();
      Size all = new Size((long) Math.min(Size.LARGEST, bytes));
      for (Path cgroup = memory.step();
          !cgroup.equals(memory.job());
          cgroup = Cgroups.parent(cgroup)) {
        cgroups.memory().protect(cgroup, all);
      }
    }
  }
}

package org.stepfence.proctrack.launch;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.stepfence.api.Size;
import org.stepfence.api.StepId;
import org.stepfence.proctrack.cgroup.Cgroups;
import org.stepfence.proctrack.cgroup.Controller;
import org.stepfence.proctrack.cgroup.Layout.Branch;
import org.stepfence.proctrack.config.JobSettings;
import org.stepfence.proctrack.config.RuleSet;
import org.stepfence.proctrack.config.Setting;
import org.stepfence.proctrack.job.Job;
import org.stepfence.proctrack.job.JobState;
import org.stepfence.proctrack.job.Locks;
import org.stepfence.proctrack.job.SharedLimits;
import org.stepfence.proctrack.job.StepState;
import org.stepfence.proctrack.job.Store;
import org.stepfence.proctrack.kernel.KernelException;
import org.stepfence.proctrack.kernel.Threads;
import org.stepfence.proctrack.leftovers.Leftovers;
import org.stepfence.proctrack.leftovers.Remover;
import org.stepfence.proctrack.leftovers.Remover.Removal;

/** Ends the processes of jobs that are over, and removes our cgroups and state for them. */
public record Sweeper(Store store, Cgroups cgroups, Leftovers leftovers, RuleSet rules) {
  private static final Duration DEADLINE = Duration.ofSeconds(10);

  /** The controller, as far as a sweep and a launch need it. */
  public interface SlurmController extends Remover.Allocations {
    static SlurmController real() {
      return new Squeue();
    }

    /** Those of the jobs that have left their node. Throws on any doubt. */
    List<Job> over(List<Job> jobs) throws IOException;

    /** The node's {@code RealMemory}, less its {@code MemSpecLimit}. */
    default Size memoryForJobs(String node) throws IOException {
      throw new IOException("there is no controller to ask");
    }

    /** One that cannot tell keeps every user's files. */
    @Override
    default boolean hasJob(long uid, Set<String> nodes) throws IOException {
      return true;
    }
  }

  /**
   * Sweeps the jobs that the controller says are over, and then the shared memory that is due.
   *
   * @param all whether to take every job that has no running step, or only those whose slurmstepd
   *     died
   */
  public Sweep sweep(boolean all, SlurmController controller, boolean dryRun) {
    List<Sweep.OfJob> jobs = new ArrayList<>();
    List<Job> idle = new ArrayList<>();
    for (Job job : knownJobs()) {
      try {
        if ((all || job.hasSteps()) && !job.isLive(cgroups.proc())) {
          idle.add(job);
        }
      } catch (RuntimeException e) {
        jobs.add(stuck(job, e));
      }
    }
    try {
      Set<Job> over = idle.isEmpty() ? Set.of() : Set.copyOf(controller.over(idle));
      for (Job job : idle) {
        jobs.add(
            over.contains(job)
                ? clear(job, dryRun)
                : Sweep.OfJob.untouched(job, Sweep.Result.SPARED, null));
      }
    } catch (IOException e) {
      for (Job job : idle) {
        jobs.add(Sweep.OfJob.untouched(job, Sweep.Result.IN_DOUBT, e.getMessage()));
      }
    }
    List<Removal> removals = remover().sweep(controller, Instant.now(), all, dryRun);
    if (!dryRun && (all || !removals.isEmpty())) {
      leftovers.forgetDeleted();
    }
    return new Sweep(dryRun, jobs, removals);
  }

  /** Whether another sweep soon after this one would be of no use. */
  public boolean isSettled(Sweep sweep) {
    return (sweep.isOnlyStuck() || !hasDeadSteps()) && !awaitsRemoval();
  }

  /** Whether the shared memory of a user whose last job has just ended is yet to be removed. */
  public boolean awaitsRemoval() {
    return remover().isSettling();
  }

  public Remover remover() {
    return new Remover(leftovers, rules);
  }

  /**
   * At a step's end. No epilog tells us that a job is over, but the end of its batch or extern step
   * does.
   */
  public void stepEnded(Job job, StepId step) {
    remover().stepEnded(job);
    boolean over = step == StepId.Special.BATCH || step == StepId.Special.EXTERN;
    if (over) {
      job.mark(Job.Mark.OVER);
    }
    // The extern step ends last. A job's other steps may be unable to see that it still runs.
    if (step == StepId.Special.EXTERN
        || ((over || job.has(Job.Mark.OVER)) && job.step(StepId.Special.EXTERN).isEmpty())) {
      clear(job, false).log();
    } else {
      SharedLimits.liftIfIdle(store, cgroups);
    }
  }

  /**
   * For a step that the node service does not serve: has its shell start the sweep that is due, if
   * any.
   */
  public void askForSweep() {
    if (awaitsRemoval()) {
      store.askForSweep();
    } else {
      store.askForSweepEvery(
          remover().hasDue() ? Duration.ofMinutes(1) : SweepTimer.IDLE_JOBS_PERIOD);
    }
  }

  /** The jobs that have state or cgroups of ours. */
  private List<Job> knownJobs() {
    List<Job> jobs = new ArrayList<>();
    for (String node : store.nodes()) {
      Set<Long> ids = new TreeSet<>(store.jobsOfShim(node));
      store.jobs(node).forEach(job -> ids.add(job.id()));
      ids.addAll(new OwnTree(cgroups, rules.forNode(node), node).jobs());
      ids.forEach(id -> jobs.add(store.job(node, id)));
    }
    return jobs;
  }

  /** Whether a step has been left behind by its slurmstepd, even in a job that has live ones. */
  private boolean hasDeadSteps() {
    return store.jobs().stream()
        .flatMap(job -> job.steps().stream())
        .anyMatch(step -> !step.isLive(cgroups.proc()));
  }

  /** Sweeps a job that is known to be over, unless a step of it runs after all. It never throws. */
  public Sweep.OfJob clear(Job job, boolean dryRun) {
    try {
      Sweep.OfJob swept = clearRun(job, dryRun);
      if (swept.verdict() == Sweep.Result.SWEPT) {
        job.removeShimFiles();
        SharedLimits.liftIfIdle(store, cgroups);
      }
      return swept;
    } catch (RuntimeException e) {
      return stuck(job, e);
    }
  }

  /** Clears the earlier run of a job that is starting again under its id. */
  Sweep.OfJob clearRun(Job job, boolean dryRun) {
    try (Locks.Held held = job.lock()) {
      if (job.isLive(cgroups.proc())) {
        return Sweep.OfJob.untouched(job, Sweep.Result.SPARED, null);
      }
      List<StepState> steps = job.steps();
      Set<Path> tracked = new TreeSet<>();
      Set<Path> ownJobs = new TreeSet<>();
      find(job, steps, tracked, ownJobs);
      Set<Long> processes = new TreeSet<>();
      tracked.forEach(cgroup -> processes.addAll(cgroups.processes(cgroup)));
      Sweep.Result result = Sweep.Result.WOULD_SWEEP;
      if (!dryRun) {
        Instant deadline = Instant.now().plus(DEADLINE);
        boolean ended = end(tracked, deadline);
        if (ended && !steps.isEmpty()) {
          var unused = leftovers.stepEnded(steps.get(0), Optional.empty());
          remover().stepEnded(job);
        }
        boolean removed = remove(ownJobs, deadline);
        result = ended && removed ? Sweep.Result.SWEPT : Sweep.Result.STUCK;
      }
      if (result == Sweep.Result.SWEPT) {
        job.remove();
      }
      return new Sweep.OfJob(
          job.node(),
          job.id(),
          result,
          processes,
          ownJobs.stream().map(Path::toString).toList(),
          null);
    }
  }

  private void find(Job job, List<StepState> steps, Set<Path> tracked, Set<Path> ownJobs) {
    for (StepState step : steps) {
      tracked.add(step.tracked());
      step.layout().own().stream().map(Branch::job).filter(cgroups::exists).forEach(ownJobs::add);
    }
    Optional<JobSettings> settings = job.state().map(JobState::settings);
    if (settings.isEmpty() || settings.get().get(Setting.ENFORCE)) {
      OwnTree tree =
          new OwnTree(cgroups, settings.orElseGet(() -> rules.forNode(job.node())), job.node());
      for (Controller controller : Controller.values()) {
        ownJobs.addAll(tree.folders(controller, job.id()));
      }
      for (Path folder : tree.folders(Controller.FREEZER, job.id())) {
        tracked.addAll(cgroups.children(folder));
      }
    }
  }

  private boolean end(Set<Path> tracked, Instant deadline) {
    boolean gone = true;
    for (Path cgroup : tracked) {
      gone &= cgroups.tracker().end(cgroup, Duration.between(Instant.now(), deadline));
    }
    return gone;
  }

  private boolean remove(Set<Path> ownJobs, Instant deadline) {
    boolean gone = true;
    for (Path job : ownJobs) {
      for (Path step : cgroups.children(job)) {
        gone &=
            Threads.until(Duration.between(Instant.now(), deadline), () -> cgroups.remove(step));
      }
      try (Locks.Held held = store.locks().tree()) {
        cgroups.tracker().prune(job);
      }
    }
    return gone;
  }

  private static Sweep.OfJob stuck(Job job, RuntimeException e) {
    return Sweep.OfJob.untouched(
        job, Sweep.Result.STUCK, e instanceof KernelException ? e.getMessage() : e.toString());
  }
}

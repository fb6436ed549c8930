package org.stepfence.proctrack.step;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.stepfence.api.NodeFault;
import org.stepfence.proctrack.cgroup.Controller;
import org.stepfence.proctrack.config.Assignment;
import org.stepfence.proctrack.config.JobSettings;
import org.stepfence.proctrack.config.LeftoverPolicy;
import org.stepfence.proctrack.config.RuleSet;
import org.stepfence.proctrack.config.Setting;
import org.stepfence.proctrack.kernel.KernelException;
import org.stepfence.proctrack.kernel.Log;
import org.stepfence.proctrack.kernel.Poll;
import org.stepfence.proctrack.leftovers.Removal;
import org.stepfence.proctrack.leftovers.Remover;
import org.stepfence.proctrack.state.Branch;
import org.stepfence.proctrack.state.JobFolder;
import org.stepfence.proctrack.state.JobState;
import org.stepfence.proctrack.state.Locks;
import org.stepfence.proctrack.state.StepState;

/** Ends the processes of jobs that are over, and removes our cgroups and state for them. */
public record Sweeper(Machine machine, RuleSet rules) {
  private static final Log LOG = new Log(Sweeper.class);
  private static final Duration DEADLINE = Duration.ofSeconds(10);

  /** The controller, as far as a sweep needs it. */
  public interface SlurmController extends Remover.Allocations {
    /** Those of the jobs that have left their node. Throws on any doubt. */
    List<JobFolder> over(List<JobFolder> jobs) throws IOException;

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
    List<Sweep.Job> jobs = new ArrayList<>();
    List<JobFolder> idle = new ArrayList<>();
    for (JobFolder job : knownJobs()) {
      try {
        if ((all || job.hasSteps()) && !job.isLive(machine.proc())) {
          idle.add(job);
        }
      } catch (RuntimeException e) {
        jobs.add(stuck(job, e));
      }
    }
    try {
      Set<JobFolder> over = idle.isEmpty() ? Set.of() : Set.copyOf(controller.over(idle));
      for (JobFolder job : idle) {
        jobs.add(
            over.contains(job)
                ? clear(job, dryRun)
                : Sweep.Job.untouched(job, Sweep.Result.SPARED, null));
      }
    } catch (IOException e) {
      idle.forEach(
          job ->
              jobs.add(
                  Sweep.Job.untouched(job, Sweep.Result.IN_DOUBT, String.valueOf(e.getMessage()))));
    }
    List<Removal> removals =
        removes()
            ? machine
                .remover()
                .sweep(controller, Instant.now(), rules.fingerprint(Setting.LEFTOVERS), all, dryRun)
            : List.of();
    if (!dryRun && (all || !removals.isEmpty())) {
      machine.leftovers().forgetDeleted();
    }
    return new Sweep(dryRun, jobs, removals);
  }

  /** Whether another sweep soon after this one would be of no use. */
  public boolean isSettled(Sweep sweep) {
    return (sweep.isOnlyStuck() || !hasDeadSteps()) && !awaitsRemoval();
  }

  /** Whether the shared memory of a user whose last job has just ended is yet to be removed. */
  public boolean awaitsRemoval() {
    return removes() && machine.remover().isSettling(Instant.now());
  }

  /** Whether the config has {@code Leftovers=remove} for anyone. */
  public boolean removes() {
    for (Assignment<LeftoverPolicy> line : rules.uses(Setting.LEFTOVERS)) {
      if (line.value() == LeftoverPolicy.REMOVE) {
        return true;
      }
    }
    return false;
  }

  /**
   * Marks the user of a job that has no step left here, if the job has {@code Leftovers=remove}.
   */
  public void markForRemoval(JobFolder job) {
    Optional<JobState> state =
        removes() && !job.isLive(machine.proc()) ? job.state() : Optional.empty();
    if (state.isEmpty()) {
      return;
    }
    JobSettings settings = state.get().settings();
    try {
      if (settings.get(Setting.LEFTOVERS) != LeftoverPolicy.REMOVE) {
        machine.store().leftovers().cancel(state.get().uid());
      } else if (settings.get(Setting.ENFORCE)) {
        machine
            .remover()
            .jobEnded(state.get().uid(), Instant.now(), rules.fingerprint(Setting.LEFTOVERS));
      }
    } catch (RuntimeException | LinkageError e) {
      LOG.warn(
          "cannot look for the shared memory of job {}, so it stays: {}", job.id(), e.toString());
    }
  }

  /** The jobs that have state or cgroups of ours. */
  private List<JobFolder> knownJobs() {
    List<JobFolder> jobs = new ArrayList<>();
    for (String node : machine.store().nodes()) {
      Set<Long> ids = new TreeSet<>(machine.store().jobsOfShim(node));
      machine.store().jobs(node).forEach(job -> ids.add(job.id()));
      ownTree(rules.forNode(node), node).ifPresent(tree -> ids.addAll(tree.jobs()));
      ids.forEach(id -> jobs.add(machine.store().job(node, id)));
    }
    return jobs;
  }

  /** Whether a step has been left behind by its slurmstepd, even in a job that has live ones. */
  private boolean hasDeadSteps() {
    return machine.store().nodes().stream()
        .flatMap(node -> machine.store().jobs(node).stream())
        .flatMap(job -> job.steps().stream())
        .anyMatch(step -> !step.isLive(machine.proc()));
  }

  /** Sweeps a job that is known to be over, unless a step of it runs after all. It never throws. */
  public Sweep.Job clear(JobFolder job, boolean dryRun) {
    try {
      Sweep.Job swept = clearRun(job, dryRun);
      if (swept.verdict() == Sweep.Result.SWEPT) {
        job.removeShimFiles();
        SharedLimits.liftIfIdle(machine);
      }
      return swept;
    } catch (RuntimeException e) {
      return stuck(job, e);
    }
  }

  /** Clears the earlier run of a job that is starting again under its id. */
  Sweep.Job clearRun(JobFolder job, boolean dryRun) {
    try (Locks.Held held = machine.store().locks().job(job.id())) {
      if (job.isLive(machine.proc())) {
        return Sweep.Job.untouched(job, Sweep.Result.SPARED, null);
      }
      List<StepState> steps = job.steps();
      Set<Path> tracked = new TreeSet<>();
      Set<Path> ownJobs = new TreeSet<>();
      find(job, steps, tracked, ownJobs);
      Set<Long> processes = new TreeSet<>();
      for (Path cgroup : tracked) {
        processes.addAll(machine.cgroups().processes(cgroup));
      }
      Sweep.Result result = Sweep.Result.WOULD_SWEEP;
      if (!dryRun) {
        Instant deadline = Instant.now().plus(DEADLINE);
        boolean ended = end(tracked, deadline);
        if (ended && !steps.isEmpty()) {
          StepTeardown.noteSharedMemory(machine, steps.get(0), Optional.empty());
          markForRemoval(job);
        }
        boolean removed = remove(ownJobs, deadline);
        result = ended && removed ? Sweep.Result.SWEPT : Sweep.Result.STUCK;
      }
      if (result == Sweep.Result.SWEPT) {
        job.remove();
      }
      return new Sweep.Job(
          job.node(),
          job.id(),
          result,
          processes,
          ownJobs.stream().map(Path::toString).toList(),
          null);
    }
  }

  private void find(JobFolder job, List<StepState> steps, Set<Path> tracked, Set<Path> ownJobs) {
    for (StepState step : steps) {
      tracked.add(step.layout().tracked().step());
      for (Branch branch : step.layout().branches()) {
        if (branch.own() && machine.cgroups().exists(branch.job())) {
          ownJobs.add(branch.job());
        }
      }
    }
    Optional<JobState> state = job.state();
    if (state.isPresent() && !state.get().settings().get(Setting.ENFORCE)) {
      return;
    }
    Optional<OwnTree> tree =
        ownTree(state.isPresent() ? state.get().settings() : rules.forNode(job.node()), job.node());
    if (tree.isPresent()) {
      for (Controller controller : Controller.values()) {
        ownJobs.addAll(tree.get().folders(controller, job.id()));
      }
      for (Path folder : tree.get().folders(Controller.FREEZER, job.id())) {
        tracked.addAll(machine.cgroups().children(folder));
      }
    }
  }

  private Optional<OwnTree> ownTree(JobSettings jobRules, String node) {
    try {
      return Optional.of(new OwnTree(machine.cgroups(), jobRules, node));
    } catch (NodeFault noCgroups) {
      return Optional.empty();
    }
  }

  private boolean end(Set<Path> tracked, Instant deadline) {
    boolean gone = true;
    for (Path cgroup : tracked) {
      gone &= machine.tracker().end(cgroup, Duration.between(Instant.now(), deadline));
    }
    return gone;
  }

  private boolean remove(Set<Path> ownJobs, Instant deadline) {
    boolean gone = true;
    for (Path job : ownJobs) {
      for (Path step : machine.cgroups().children(job)) {
        gone &=
            Poll.until(
                Duration.between(Instant.now(), deadline), () -> machine.cgroups().remove(step));
      }
      try (Locks.Held held = machine.store().locks().tree()) {
        machine.tracker().prune(job);
      }
    }
    return gone;
  }

  private static Sweep.Job stuck(JobFolder job, RuntimeException e) {
    return Sweep.Job.untouched(
        job, Sweep.Result.STUCK, e instanceof KernelException ? e.getMessage() : e.toString());
  }
}

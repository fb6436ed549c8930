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
import org.stepfence.proctrack.config.JobSettings;
import org.stepfence.proctrack.config.RuleSet;
import org.stepfence.proctrack.config.Setting;
import org.stepfence.proctrack.kernel.KernelException;
import org.stepfence.proctrack.kernel.Poll;
import org.stepfence.proctrack.state.Branch;
import org.stepfence.proctrack.state.JobFolder;
import org.stepfence.proctrack.state.JobState;
import org.stepfence.proctrack.state.Locks;
import org.stepfence.proctrack.state.StepState;

/** Ends the processes of jobs that are over, and removes our cgroups and state for them. */
public record Sweeper(Machine machine, RuleSet rules) {
  private static final Duration DEADLINE = Duration.ofSeconds(10);

  /** The controller, as far as a sweep needs it. */
  public interface SlurmController {
    /** Those of the jobs that have left their node. Throws on any doubt. */
    List<JobFolder> over(List<JobFolder> jobs) throws IOException;
  }

  /** What became of a job that has no running step. */
  public enum Verdict {
    /** Slurm does not say that it is over, or a step has just started. */
    SPARED,
    /** The controller could not be asked. */
    IN_DOUBT,
    WOULD_SWEEP,
    SWEPT,
    /** Something would not die or go; the next sweep tries again. */
    STUCK
  }

  /**
   * One job's outcome.
   *
   * @param processes those that the job had left
   * @param cgroups those of our own that it had left
   * @param reason why it is in doubt or stuck, where that is known
   */
  public record Outcome(
      String node,
      long job,
      Verdict verdict,
      Set<Long> processes,
      Set<Path> cgroups,
      Optional<String> reason) {}

  /** The jobs that have state or cgroups of ours, but no running step. */
  public List<JobFolder> idleJobs() {
    List<JobFolder> idle = new ArrayList<>();
    for (String node : machine.store().nodes()) {
      Set<Long> ids = new TreeSet<>(machine.store().jobsOfShim(node));
      machine.store().jobs(node).forEach(job -> ids.add(job.id()));
      ownTree(rules.forNode(node), node).ifPresent(tree -> ids.addAll(tree.jobs()));
      ids.stream()
          .map(id -> machine.store().job(node, id))
          .filter(job -> !job.isLive(machine.proc()))
          .forEach(idle::add);
    }
    return idle;
  }

  /** The idle jobs of which a step did not clean up, as when its slurmstepd died. */
  public List<JobFolder> orphanedJobs() {
    return idleJobs().stream().filter(JobFolder::hasSteps).toList();
  }

  /** Whether a step has been left behind by its slurmstepd, even in a job that has live ones. */
  public boolean hasDeadSteps() {
    return machine.store().nodes().stream()
        .flatMap(node -> machine.store().jobs(node).stream())
        .flatMap(job -> job.steps().stream())
        .anyMatch(step -> !step.isLive(machine.proc()));
  }

  /** Sweeps those of the jobs that the controller says are over. */
  public List<Outcome> sweep(List<JobFolder> jobs, SlurmController controller, boolean dryRun) {
    Set<JobFolder> over;
    try {
      over = jobs.isEmpty() ? Set.of() : Set.copyOf(controller.over(jobs));
    } catch (IOException e) {
      Optional<String> doubt = Optional.of(String.valueOf(e.getMessage()));
      return jobs.stream().map(job -> untouched(job, Verdict.IN_DOUBT, doubt)).toList();
    }
    return jobs.stream()
        .map(
            job ->
                over.contains(job)
                    ? clear(job, dryRun)
                    : untouched(job, Verdict.SPARED, Optional.empty()))
        .toList();
  }

  /** Sweeps a job that is known to be over, unless a step of it runs after all. */
  public Outcome clear(JobFolder job, boolean dryRun) {
    try {
      Outcome outcome = clearRun(job, dryRun);
      if (outcome.verdict() == Verdict.SWEPT) {
        job.removeShimFiles();
        SharedLimits.liftIfIdle(machine);
      }
      return outcome;
    } catch (KernelException e) {
      return untouched(job, Verdict.STUCK, Optional.of(String.valueOf(e.getMessage())));
    }
  }

  /** The same, for the earlier run of a job that is starting again under its id. */
  public Outcome clearRun(JobFolder job, boolean dryRun) {
    try (Locks.Held held = machine.store().locks().job(job.id())) {
      if (job.isLive(machine.proc())) {
        return untouched(job, Verdict.SPARED, Optional.empty());
      }
      List<StepState> steps = job.steps();
      Set<Path> tracked = new TreeSet<>();
      Set<Path> ownJobs = new TreeSet<>();
      find(job, steps, tracked, ownJobs);
      Set<Long> processes = new TreeSet<>();
      for (Path cgroup : tracked) {
        processes.addAll(machine.cgroups().processes(cgroup));
      }
      Verdict verdict =
          dryRun ? Verdict.WOULD_SWEEP : remove(tracked, ownJobs) ? Verdict.SWEPT : Verdict.STUCK;
      if (verdict == Verdict.SWEPT) {
        job.remove();
      }
      return new Outcome(job.node(), job.id(), verdict, processes, ownJobs, Optional.empty());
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

  private boolean remove(Set<Path> tracked, Set<Path> ownJobs) {
    Instant deadline = Instant.now().plus(DEADLINE);
    boolean gone = true;
    for (Path cgroup : tracked) {
      gone &= machine.tracker().end(cgroup, Duration.between(Instant.now(), deadline));
    }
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

  private static Outcome untouched(JobFolder job, Verdict verdict, Optional<String> reason) {
    return new Outcome(job.node(), job.id(), verdict, Set.of(), Set.of(), reason);
  }
}

package org.stepfence.proctrack.supervise;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;
import org.stepfence.api.LimitKind;
import org.stepfence.api.Size;
import org.stepfence.api.Task;
import org.stepfence.proctrack.cgroup.Memory;
import org.stepfence.proctrack.plan.Limit;
import org.stepfence.proctrack.plan.Plan;
import org.stepfence.proctrack.plan.Planner;
import org.stepfence.proctrack.report.LimitRecord;
import org.stepfence.proctrack.report.Outcome;
import org.stepfence.proctrack.report.StepRecord;
import org.stepfence.proctrack.report.WatchOnly;
import org.stepfence.proctrack.state.JobFolder;
import org.stepfence.proctrack.state.StepKey;
import org.stepfence.proctrack.step.FencedStep;
import org.stepfence.proctrack.step.Machine;

/**
 * A step under {@code Enforce=no}: it is sampled, and held against the limits that it would have
 * had. It writes no cgroup.
 */
public final class WatchedStep {
  private final Machine machine;
  private final Memory memory;
  private final FencedStep step;
  private final Usage usage;
  private final @Nullable String wouldRefuse;
  private final long swapBytes;
  private Optional<Limit> passedWhileGrowing = Optional.empty();
  private long jobNeed;

  WatchedStep(Machine machine, FencedStep step, @Nullable String wouldRefuse) {
    this.machine = machine;
    this.memory = machine.cgroups().memory();
    this.step = step;
    this.usage = new Usage(machine, step);
    this.wouldRefuse = wouldRefuse;
    // An allowance saves no job on a machine that lacks the swap.
    long allowance = step.plan().swap().orElse(Size.ZERO).bytes();
    this.swapBytes = allowance == 0 ? 0 : Math.min(allowance, machine.proc().totalSwap().bytes());
  }

  StepKey key() {
    return step.key();
  }

  /** Says whether anything has changed. */
  synchronized boolean sample() {
    boolean changed = usage.sample();
    // Of the jobs under a shared limit, the one that grows past it is the likeliest to die.
    if (usage.jobNeed() >= jobNeed + SharedLimitPolicy.WORTH_FREEING_BYTES
        && passedWhileGrowing.isEmpty()) {
      jobNeed = usage.jobNeed();
      passedWhileGrowing =
          step.plan()
              .job()
              .filter(own -> isPassed(own, jobNeed))
              .or(
                  () ->
                      step.plan()
                          .user()
                          .filter(
                              quota -> isPassed(quota, heldByJobs(uid -> uid == step.key().uid()))))
              .or(() -> step.plan().node().filter(cap -> isPassed(cap, heldByJobs(uid -> true))));
      if (passedWhileGrowing.isPresent()) {
        step.job().mark(JobFolder.Mark.WOULD_HAVE_DIED);
      }
    }
    return changed;
  }

  private long heldByJobs(LongPredicate ofUser) {
    long held = 0;
    for (JobFolder job : machine.store().jobs(step.key().node())) {
      if (!job.has(JobFolder.Mark.WOULD_HAVE_DIED)
          && job.state().filter(state -> ofUser.test(state.uid())).isPresent()) {
        held +=
            job.watchedCgroup()
                .or(
                    () ->
                        job.steps().stream()
                            .findFirst()
                            .map(fenced -> fenced.layout().memory().job()))
                .map(memory::held)
                .orElse(0L);
      }
    }
    return held;
  }

  private boolean isPassed(Limit limit, long bytes) {
    // The kernel lets a few pages pass a limit that Slurm enforces.
    return bytes > limit.size().bytes() + swapBytes + (1 << 20);
  }

  private Optional<Limit> limitPassed() {
    Plan plan = step.plan();
    for (Task task : step.tasks()) {
      long need = usage.peakOf(task).orElse(Size.ZERO).bytes() - usage.mostCache();
      Optional<Limit> own =
          plan.tasks()
              .get(task.localId())
              .filter(limit -> limit.kind() == LimitKind.TASK && isPassed(limit, need));
      if (own.isPresent()) {
        return own;
      }
    }
    return plan.step()
        .filter(limit -> isPassed(limit, usage.stepNeed()))
        .or(() -> plan.job().filter(limit -> isPassed(limit, usage.jobNeed())))
        .or(() -> passedWhileGrowing);
  }

  /** Call it while the step's cgroups still exist. The kills are those at Slurm's own limits. */
  public synchronized StepRecord finish() {
    usage.sampleLast();
    long kills = 0;
    for (Path leaf : memory.leaves(step.stepCgroup())) {
      kills += memory.oomKills(leaf);
    }
    List<LimitRecord> hit = new ArrayList<>();
    if (kills > 0) {
      step.job().mark(JobFolder.Mark.HAD_KILL);
      Optional<Size> ofStep = memory.limit(step.stepCgroup());
      Optional<Size> ofJob = memory.limit(step.jobCgroup());
      boolean atStep =
          ofStep.isPresent() && !ofStep.equals(ofJob) && memory.limitHits(step.stepCgroup()) > 0;
      if (atStep || memory.limitHits(step.jobCgroup()) + memory.limitHits(step.stepCgroup()) > 0) {
        (atStep ? ofStep : ofJob)
            .ifPresent(
                size ->
                    hit.add(
                        LimitRecord.of(
                            new Limit(
                                size,
                                atStep ? LimitKind.STEP : LimitKind.JOB,
                                Planner.ALLOCATED))));
      }
    }
    return usage.summarize(
        kills,
        hit,
        new WatchOnly(limitPassed().map(LimitRecord::of).orElse(null), wouldRefuse),
        Outcome.NONE);
  }
}

package org.stepfence.proctrack.supervise;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.LongPredicate;
import org.stepfence.accounting.LimitRecord;
import org.stepfence.accounting.Outcome;
import org.stepfence.accounting.StepRecord;
import org.stepfence.accounting.WatchOnly;
import org.stepfence.api.LimitKind;
import org.stepfence.api.Size;
import org.stepfence.api.Task;
import org.stepfence.proctrack.cgroup.Controller;
import org.stepfence.proctrack.cgroup.Memory;
import org.stepfence.proctrack.job.Job;
import org.stepfence.proctrack.job.Step.FencedStep;
import org.stepfence.proctrack.plan.Limit;
import org.stepfence.proctrack.plan.Plan;
import org.stepfence.proctrack.plan.Planner;

/**
 * A step under {@code Enforce=no}: it is sampled, and held against the limits that it would have
 * had. It writes no cgroup.
 */
final class WatchedStep {
  private final Memory memory;
  private final FencedStep step;
  final Usage usage;
  private final long swapBytes;
  private Optional<Limit> passedWhileGrowing = Optional.empty();
  private long jobNeed;
  private Duration pause = Duration.ofSeconds(1);

  WatchedStep(SupervisedJob job, FencedStep step) {
    this.memory = step.cgroups().memory();
    this.step = step;
    this.usage = new Usage(step, job);
    // An allowance saves no job on a machine that lacks the swap.
    long allowance = step.plan().swap().orElse(Size.ZERO).bytes();
    this.swapBytes =
        allowance == 0 ? 0 : Math.min(allowance, step.cgroups().proc().totalSwap().bytes());
  }

  /** Gives the time until the next sample. */
  synchronized Duration sample(long round) {
    pause = StepUpkeep.nextPause(pause, usage.sample(round));
    // Of the jobs under a shared limit, the one that grows past it is the likeliest to die.
    if (usage.jobNeed() >= jobNeed + SharedLimitPolicy.WORTH_FREEING_BYTES
        && passedWhileGrowing.isEmpty()) {
      jobNeed = usage.jobNeed();
      Plan plan = step.plan();
      long uid = step.key().uid();
      passedWhileGrowing =
          plan.job()
              .filter(own -> isPassed(own, jobNeed))
              .or(() -> plan.user().filter(quota -> isPassed(quota, heldBy(user -> user == uid))))
              .or(() -> plan.node().filter(cap -> isPassed(cap, heldBy(user -> true))));
      if (passedWhileGrowing.isPresent()) {
        step.job().mark(Job.Mark.WOULD_HAVE_DIED);
      }
    }
    return pause;
  }

  private long heldBy(LongPredicate ofUser) {
    long held = 0;
    for (Job job : step.job().store().jobs(step.key().node())) {
      if (!job.has(Job.Mark.WOULD_HAVE_DIED)
          && job.state().filter(state -> ofUser.test(state.uid())).isPresent()) {
        held +=
            job.allSteps().stream()
                .flatMap(one -> one.layout().find(Controller.MEMORY).stream())
                .findFirst()
                .map(branch -> memory.held(branch.job()))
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
  synchronized StepRecord finish() {
    usage.sampleLast();
    long kills = memory.leaves(step.stepCgroup()).stream().mapToLong(memory::oomKills).sum();
    List<LimitRecord> hit = new ArrayList<>();
    if (kills > 0) {
      step.job().mark(Job.Mark.HAD_KILL);
      Optional<Size> ofStep = memory.limit(step.stepCgroup());
      Optional<Size> ofJob = memory.limit(step.jobCgroup());
      boolean atStep =
          ofStep.isPresent() && !ofStep.equals(ofJob) && memory.limitHits(step.stepCgroup()) > 0;
      if (atStep || memory.limitHits(step.jobCgroup()) + memory.limitHits(step.stepCgroup()) > 0) {
        LimitKind kind = atStep ? LimitKind.STEP : LimitKind.JOB;
        (atStep ? ofStep : ofJob)
            .ifPresent(size -> hit.add(LimitRecord.of(kind, size, Planner.ALLOCATED)));
      }
    }
    return usage.summarize(
        kills,
        hit,
        new WatchOnly(
            limitPassed().map(Limit::recorded).orElse(null),
            step.plan().unmetMinimum().orElse(null)),
        Outcome.NONE);
  }
}

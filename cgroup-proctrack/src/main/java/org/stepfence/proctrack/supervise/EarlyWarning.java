package org.stepfence.proctrack.supervise;

import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.ToLongFunction;
import org.stepfence.proctrack.job.Job;
import org.stepfence.proctrack.job.Step.FencedStep;
import org.stepfence.proctrack.plan.Limit;
import org.stepfence.proctrack.plan.Plan;
import org.stepfence.proctrack.relay.JobRelay;
import org.stepfence.proctrack.relay.Message.Topic;
import org.stepfence.spi.StepEvent;

/** {@code WarnAt}: one warning, when memory that cannot be reclaimed nears a limit. */
final class EarlyWarning {
  /** Every step on the node may have one, so it is looked at less often than a signal. */
  private static final long BYTES_PER_MILLISECOND = 128 << 10;

  private static final Duration SHORTEST_PAUSE = Duration.ofMillis(250);

  private final FencedStep step;
  private final JobRelay relay;
  private final Threshold threshold;
  private final ToLongFunction<Path> sums;
  private final Optional<Threshold.Level> summedQuota;

  /** {@code sums} gives what jobs hold under a quota that has no cgroup, by its name. */
  EarlyWarning(ToLongFunction<Path> sums, FencedStep step, JobRelay relay, double percent) {
    this.step = step;
    this.relay = relay;
    this.sums = sums;
    List<Threshold.Level> levels = Threshold.ownLevels(step);
    Path name = step.memory().quota(step.key().uid());
    Optional<Threshold.Level> quota =
        step.plan().user().map(limit -> new Threshold.Level("your jobs", name, limit, false));
    boolean hasCgroup = step.memory().user().isPresent();
    quota.filter(level -> hasCgroup).ifPresent(levels::add);
    this.summedQuota = quota.filter(level -> !hasCgroup);
    step.plan()
        .node()
        .ifPresent(
            cap -> levels.add(new Threshold.Level("all jobs", step.memory().root(), cap, false)));
    this.threshold = new Threshold(step.cgroups(), levels, percent);
  }

  Threshold threshold() {
    return threshold;
  }

  /** Gives the time until the next check; empty once there is none to make. */
  Optional<Duration> check(BooleanSupplier stepHadKill) {
    Optional<Threshold.Passed> passed =
        threshold
            .check()
            .or(
                () ->
                    summedQuota.flatMap(
                        quota -> threshold.check(quota, sums.applyAsLong(quota.cgroup()))));
    if (passed.isEmpty()) {
      return Optional.of(
          Collections.max(List.of(SHORTEST_PAUSE, threshold.timeLeft(BYTES_PER_MILLISECOND))));
    }
    if (stepHadKill.getAsBoolean()) {
      return Optional.empty();
    }
    // The job's steps share the other limits, and one warning or kill serves them all.
    if (!passed.get().level().isTheStepsOwn()
        && (step.job().has(Job.Mark.HAD_KILL) || !step.job().mark(Job.Mark.WARNED))) {
      return Optional.of(Duration.ofSeconds(1));
    }
    Plan plan = step.plan();
    Optional<Limit> limit = Optional.of(passed.get().level().limit());
    boolean slows =
        (limit.equals(plan.effectiveJob()) && !limit.equals(plan.job()))
            || (limit.equals(plan.effectiveStep()) && !limit.equals(plan.step()));
    relay.tell(
        Topic.WARNING,
        step.where()
            + ": warning: "
            + passed.get()
            + (slows && plan.loan().isPresent()
                ? ". Above the limit, the job borrows while the node has room."
                : slows
                    ? ". Above the limit, the job is slowed down."
                    : ". At the limit, a process is killed."));
    step.host()
        .announce(
            new StepEvent.Warning(passed.get().held(), limit.get().kind(), limit.get().size()));
    return Optional.empty();
  }
}

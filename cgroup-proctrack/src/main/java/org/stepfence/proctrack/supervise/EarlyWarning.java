package org.stepfence.proctrack.supervise;

import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import org.stepfence.proctrack.cgroup.Memory;
import org.stepfence.proctrack.job.JobRelay;
import org.stepfence.proctrack.job.Topic;
import org.stepfence.proctrack.plan.Limit;
import org.stepfence.proctrack.plan.Plan;
import org.stepfence.proctrack.state.JobFolder;
import org.stepfence.proctrack.step.FencedStep;
import org.stepfence.spi.StepEvent;
import org.stepfence.spi.StepHost;

/** {@code WarnAt}: one warning, when memory that cannot be reclaimed nears a limit. */
final class EarlyWarning {
  /** Every step on the node may have one, so it is looked at less often than a signal. */
  private static final long BYTES_PER_MILLISECOND = 128 << 10;

  private static final Duration SHORTEST_PAUSE = Duration.ofMillis(250);

  private final FencedStep step;
  private final StepHost host;
  private final JobRelay relay;
  private final Threshold threshold;

  EarlyWarning(Memory memory, FencedStep step, StepHost host, JobRelay relay, double percent) {
    this.host = host;
    this.step = step;
    this.relay = relay;
    List<Threshold.Level> levels = Threshold.ownLevels(step);
    step.memory()
        .user()
        .ifPresent(
            cgroup ->
                step.plan()
                    .user()
                    .ifPresent(
                        quota ->
                            levels.add(new Threshold.Level("your jobs", cgroup, quota, false))));
    step.plan()
        .node()
        .ifPresent(
            cap -> levels.add(new Threshold.Level("all jobs", step.memory().root(), cap, false)));
    this.threshold = new Threshold(memory, levels, percent);
  }

  Threshold threshold() {
    return threshold;
  }

  /** Gives the time until the next check; empty once there is none to make. */
  Optional<Duration> check() {
    Optional<Threshold.Passed> passed = threshold.check();
    if (passed.isEmpty()) {
      return Optional.of(
          Collections.max(List.of(SHORTEST_PAUSE, threshold.timeLeft(BYTES_PER_MILLISECOND))));
    }
    // The job's steps share the other limits, and one warning serves them all.
    if (!passed.get().level().isTheStepsOwn() && !step.job().mark(JobFolder.Mark.WARNED)) {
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
            + (slows
                ? ". Above the limit, the kernel slows the job down."
                : ". At the limit, a process is killed."));
    host.announce(
        new StepEvent.Warning(passed.get().held(), limit.get().kind(), limit.get().size()));
    return Optional.empty();
  }
}

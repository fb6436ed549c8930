package org.stepfence.proctrack.supervise;

import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.stepfence.api.LimitKind;
import org.stepfence.api.StepId;
import org.stepfence.proctrack.job.Job;
import org.stepfence.proctrack.job.Step.FencedStep;
import org.stepfence.proctrack.kernel.Threads;
import org.stepfence.proctrack.plan.Limit;
import org.stepfence.proctrack.plan.Request.MemorySignal;
import org.stepfence.proctrack.relay.JobRelay;
import org.stepfence.proctrack.relay.Message;
import org.stepfence.proctrack.relay.Message.Topic;

/**
 * {@code --fence-signal}: one signal, when the memory that cannot be reclaimed nears one of the
 * job's own limits. A neighbour's growth never sends it.
 *
 * <p>The node that notices signals its own processes and tells the step's first node, which tells
 * all others.
 */
final class EarlySignal {

  /** About as fast as one CPU can clear transparent huge pages. */
  private static final long BYTES_PER_MILLISECOND_AND_CPU = 16 << 20;

  private static final Duration SHORTEST_PAUSE = Duration.ofMillis(20);

  private final FencedStep step;
  private final JobRelay relay;
  private final MemorySignal signal;
  private final Threshold threshold;
  private Optional<Limit> passedLimit = Optional.empty();
  private volatile boolean fired;
  private volatile @Nullable String firedAt;

  EarlySignal(FencedStep step, JobRelay relay, MemorySignal signal) {
    this.step = step;
    this.relay = relay;
    this.signal = signal;
    this.fired =
        step.outline().resumed() && step.job().has(Job.Mark.SIGNALLED, step.key().stepId());

    List<Threshold.Level> levels = Threshold.ownLevels(step);
    // Before its tasks start, they have no handler. So a job that is above the line already signals
    // no new step.
    if (!step.outline().resumed()
        && new Threshold(step.cgroups(), levels, signal.percent()).check().isPresent()) {
      levels.removeIf(level -> !level.isTheStepsOwn());
    }
    this.threshold = new Threshold(step.cgroups(), levels, signal.percent());

    // Another node of the step may notice first.
    if (step.shape().nodeCount() > 1) {
      relay.on(Message.SignalStep.class, sent -> aside(() -> fire(sent.cause(), true)));
    }
  }

  /**
   * Takes requests for the script's signal, since a batch step's own option need not be that of the
   * srun which asks.
   */
  static void listenForScript(FencedStep script, JobRelay relay) {
    relay.on(
        Message.SignalScript.class,
        sent -> {
          MemorySignal signal = MemorySignal.parse("B:" + sent.signal() + "@99%");
          aside(() -> signalScript(script, relay, signal, sent.cause()));
        });
  }

  private static void signalScript(
      FencedStep script, JobRelay relay, MemorySignal signal, String cause) {
    if (script.job().mark(Job.Mark.SIGNALLED_SCRIPT)) {
      long pid = script.tasks().get(0).pid();
      script.cgroups().signalOne(script.tracked(), pid, signal.number());
      relay.tell(Topic.WARNING, cause + ". Sent " + signal + " to the batch script.");
    }
  }

  /** The limit that set the signal off, if this step noticed it here. */
  Optional<Limit> passedLimit() {
    return passedLimit;
  }

  /** Null unless this JVM has sent the signal, or asked for it. */
  @Nullable String firedAt() {
    return firedAt;
  }

  Threshold threshold() {
    return threshold;
  }

  /** Gives the time until the next check; empty once there is none to make. */
  Optional<Duration> check() {
    if (fired) {
      return Optional.empty();
    }
    Optional<Threshold.Passed> passed = threshold.check();
    if (passed.isEmpty()) {
      long rate = BYTES_PER_MILLISECOND_AND_CPU * Math.max(1, step.plan().jobCpus().size());
      return Optional.of(Collections.max(List.of(SHORTEST_PAUSE, threshold.timeLeft(rate))));
    }
    passedLimit = Optional.of(passed.get().level().limit());
    String cause = step.where() + ": " + passed.get();
    // Before the signal, which may end the script at once.
    if (passedLimit.get().kind() == LimitKind.JOB && !step.plan().retrySizes().isEmpty()) {
      relay.neared(cause);
    }
    fire(cause, false);
    return Optional.empty();
  }

  private void fire(String cause, boolean asked) {
    StepId id = step.key().stepId();
    fired = true;
    if (!step.job().mark(Job.Mark.SIGNALLED, id, true)) {
      return;
    }
    firedAt = Instant.now().toString();
    if (signal.toScript() && id == StepId.Special.BATCH) {
      signalScript(step, relay, signal, cause);
    } else if (signal.toScript()) {
      aside(
          () -> {
            if (!relay.sendToScript(new Message.SignalScript(signal.name(), cause))) {
              relay.tell(
                  Topic.WARNING,
                  cause
                      + ". There is no batch script to get "
                      + signal
                      + "; leave B: out of --fence-signal.");
            }
          });
    } else if (id instanceof StepId.Numbered) {
      Set<Long> receivers = SignalReceivers.in(step, signal.number());
      step.cgroups().signal(step.tracked(), receivers::contains, signal.number());
      aside(() -> spread(cause, asked));
    } else if (step.job().steps().stream()
        .noneMatch(other -> other.key().stepId() instanceof StepId.Numbered)) {
      relay.tell(
          Topic.WARNING,
          cause
              + ". No srun is running here to get "
              + signal
              + "; for the batch script, write --fence-signal=B:"
              + signal.name()
              + "@"
              + signal.percent()
              + "%.");
    }
  }

  private void spread(String cause, boolean asked) {
    StepId id = step.key().stepId();
    List<String> nodes = step.shape().stepNodes(step.shape().nodeCount());
    if (step.shape().nodeId() == 0) {
      relay.tell(Topic.WARNING, cause + ". Sent " + signal + " to the step.");
      nodes.stream()
          .filter(node -> !node.equals(step.key().node()))
          .forEach(node -> relay.send(node, id, new Message.SignalStep(cause)));
    } else if (!asked
        && (nodes.isEmpty() || !relay.send(nodes.get(0), id, new Message.SignalStep(cause)))) {
      relay.tell(Topic.WARNING, cause + ". Sent " + signal + " to the step on this node.");
    }
  }

  private static void aside(Runnable work) {
    Threads.start("stepfence-signal", work);
  }
}

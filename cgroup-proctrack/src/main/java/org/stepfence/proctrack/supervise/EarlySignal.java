package org.stepfence.proctrack.supervise;

import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.stepfence.api.StepId;
import org.stepfence.proctrack.cgroup.Cgroups;
import org.stepfence.proctrack.job.JobRelay;
import org.stepfence.proctrack.job.Topic;
import org.stepfence.proctrack.kernel.Daemons;
import org.stepfence.proctrack.plan.Limit;
import org.stepfence.proctrack.plan.MemorySignal;
import org.stepfence.proctrack.state.JobFolder;
import org.stepfence.proctrack.step.FencedStep;
import org.stepfence.proctrack.step.Machine;

/**
 * {@code --fence-signal}: one signal, when the memory that cannot be reclaimed nears one of the
 * job's own limits. A neighbour's growth never sends it.
 *
 * <p>The node that notices signals its own processes and tells the step's first node, which tells
 * all others.
 */
public final class EarlySignal {
  private static final String MESSAGE = "1 signal ";
  private static final String SCRIPT_MESSAGE = "1 signal-script ";

  /** About as fast as one CPU can clear transparent huge pages. */
  private static final long BYTES_PER_MILLISECOND_AND_CPU = 16 << 20;

  private static final Duration SHORTEST_PAUSE = Duration.ofMillis(20);

  private final Machine machine;
  private final FencedStep step;
  private final JobRelay relay;
  private final MemorySignal signal;
  private final Threshold threshold;
  private Optional<Limit> passedLimit = Optional.empty();

  EarlySignal(Machine machine, FencedStep step, JobRelay relay, MemorySignal signal) {
    this.machine = machine;
    this.step = step;
    this.relay = relay;
    this.signal = signal;

    List<Threshold.Level> levels = Threshold.ownLevels(step);
    // Before its tasks start, they have no handler. So a job that is above the line already signals
    // no new step.
    if (!step.outline().resumed()
        && new Threshold(machine.cgroups(), levels, signal.percent()).check().isPresent()) {
      levels.removeIf(level -> !level.isTheStepsOwn());
    }
    this.threshold = new Threshold(machine.cgroups(), levels, signal.percent());
  }

  /** Whether another node may ask this step to send its signal. */
  public static boolean listens(FencedStep step) {
    return step.key().stepId() == StepId.Special.BATCH
        || (step.plan().signal().isPresent() && step.outline().nodeCount() > 1);
  }

  /**
   * For a batch step, whose own option need not be that of the srun which asks. Says whether the
   * message was such a request.
   */
  static boolean receiveForScript(Machine machine, FencedStep script, JobRelay relay, String text) {
    if (!text.startsWith(SCRIPT_MESSAGE)) {
      return false;
    }
    String[] words = text.substring(SCRIPT_MESSAGE.length()).split(" ", 2);
    MemorySignal signal = MemorySignal.parse("B:" + words[0] + "@99%");
    Daemons.start("stepfence-signal", () -> signalScript(machine, script, relay, signal, words[1]));
    return true;
  }

  private static void signalScript(
      Machine machine, FencedStep script, JobRelay relay, MemorySignal signal, String cause) {
    if (script.job().mark(JobFolder.Mark.SIGNALLED_SCRIPT)) {
      long pid = script.tasks().get(0).pid();
      machine.cgroups().signalOne(script.layout().tracked().step(), pid, signal.number());
      relay.tell(Topic.WARNING, cause + ". Sent " + signal + " to the batch script.");
    }
  }

  /** The limit that set the signal off, if this step noticed it here. */
  Optional<Limit> passedLimit() {
    return passedLimit;
  }

  Threshold threshold() {
    return threshold;
  }

  /** Gives the time until the next check; empty once there is none to make. */
  Optional<Duration> check() {
    if (step.job().has(JobFolder.StepMark.SIGNALLED, step.key().stepId())) {
      return Optional.empty();
    }
    Optional<Threshold.Passed> passed = threshold.check();
    if (passed.isEmpty()) {
      long rate = BYTES_PER_MILLISECOND_AND_CPU * Math.max(1, step.plan().jobCpus().size());
      return Optional.of(Collections.max(List.of(SHORTEST_PAUSE, threshold.timeLeft(rate))));
    }
    passedLimit = Optional.of(passed.get().level().limit());
    fire(step.where() + ": " + passed.get(), false);
    return Optional.empty();
  }

  /** Says whether the message was one of ours. */
  boolean receive(String text) {
    if (text.startsWith(MESSAGE)) {
      Daemons.start("stepfence-signal", () -> fire(text.substring(MESSAGE.length()), true));
    }
    return text.startsWith(MESSAGE);
  }

  private void fire(String cause, boolean asked) {
    StepId id = step.key().stepId();
    if (!step.job().mark(JobFolder.StepMark.SIGNALLED, id)) {
      return;
    }
    if (signal.toScript() && id == StepId.Special.BATCH) {
      signalScript(machine, step, relay, signal, cause);
    } else if (signal.toScript()) {
      Daemons.start(
          "stepfence-signal",
          () -> {
            if (!relay.sendToScript(SCRIPT_MESSAGE + signal.name() + " " + cause)) {
              relay.tell(
                  Topic.WARNING,
                  cause
                      + ". There is no batch script to get "
                      + signal
                      + "; leave B: out of --fence-signal.");
            }
          });
    } else if (id instanceof StepId.Numbered) {
      Cgroups cgroups = machine.cgroups();
      Set<Long> receivers = SignalReceivers.in(cgroups, step, signal.number());
      cgroups.signal(step.layout().tracked().step(), receivers, signal.number());
      Daemons.start("stepfence-signal", () -> spread(cause, asked));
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
    List<String> nodes = step.shape().stepNodes(step.outline().nodeCount());
    if (step.outline().nodeId() == 0) {
      relay.tell(Topic.WARNING, cause + ". Sent " + signal + " to the step.");
      nodes.stream()
          .filter(node -> !node.equals(step.key().node()))
          .forEach(node -> relay.send(node, id, MESSAGE + cause));
    } else if (!asked && (nodes.isEmpty() || !relay.send(nodes.get(0), id, MESSAGE + cause))) {
      relay.tell(Topic.WARNING, cause + ". Sent " + signal + " to the step on this node.");
    }
  }
}

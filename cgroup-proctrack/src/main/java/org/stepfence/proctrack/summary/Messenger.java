package org.stepfence.proctrack.summary;

import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.stepfence.api.StepId;
import org.stepfence.proctrack.job.JobRelay;
import org.stepfence.proctrack.kernel.Daemons;
import org.stepfence.proctrack.kernel.Poll;
import org.stepfence.spi.StepHost;

/** Carries one step's figures between nodes, within the time of the step's last hooks. */
final class Messenger {
  private static final Duration LONGEST_WAIT = Duration.ofSeconds(5);
  private static final Duration WAIT_UNASKED = Duration.ofMillis(500);

  /**
   * The nodes of a step start apart, so a short step can end here before its first node listens.
   */
  private static final Duration LAUNCH_SKEW = Duration.ofSeconds(3);

  private static final Duration RETRY_PAUSE = Duration.ofMillis(100);

  private final JobRelay relay;
  private final StepHost host;
  private final long startedNanos = System.nanoTime();

  Messenger(JobRelay relay, StepHost host) {
    this.relay = relay;
    this.host = host;
  }

  /** Tries once, for as long as Slurm does. */
  boolean send(String node, StepId step, String text) {
    return relay.send(node, step, text);
  }

  /** Says whether it arrived in time. A node that hangs holds up only a thread. */
  boolean deliver(boolean worthWaiting, String node, StepId step, String text) {
    AtomicReference<@Nullable Boolean> arrived = new AtomicReference<>();
    Daemons.start(
        "stepfence-tally",
        () -> {
          boolean sent = send(node, step, text);
          while (!sent
              && step instanceof StepId.Numbered
              && System.nanoTime() - startedNanos < LAUNCH_SKEW.toNanos()) {
            LockSupport.parkNanos(RETRY_PAUSE.toNanos());
            sent = send(node, step, text);
          }
          arrived.set(sent);
        });
    Poll.until(worthWaiting ? patience() : WAIT_UNASKED, () -> arrived.get() != null);
    return Boolean.TRUE.equals(arrived.get());
  }

  /** Takes what has come, and if it is {@code worthWaiting} for, what comes until all is there. */
  void await(boolean worthWaiting, BooleanSupplier allIsThere) {
    relay.takeWhatHasCome(patience());
    if (worthWaiting) {
      Poll.until(patience(), allIsThere);
    }
  }

  private Duration patience() {
    return Collections.min(List.of(LONGEST_WAIT, host.timeLeft().dividedBy(3)));
  }
}

package org.stepfence.proctrack.summary;

import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.stepfence.api.StepId;
import org.stepfence.proctrack.kernel.Threads;
import org.stepfence.proctrack.relay.JobRelay;
import org.stepfence.proctrack.relay.Message;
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

  /** Tries once and waits for nothing. */
  void post(String node, StepId step, Message message) {
    Threads.start("stepfence-tally", () -> relay.send(node, step, message));
  }

  /**
   * Says whether it arrived in time. A node that hangs holds up only a thread, and {@code
   * onArrival} runs even if that is too late.
   */
  boolean deliver(
      boolean worthWaiting, String node, StepId step, Message message, Runnable onArrival) {
    AtomicBoolean arrived = new AtomicBoolean();
    Runnable sending =
        () -> {
          while (!relay.send(node, step, message)) {
            if (!(step instanceof StepId.Numbered)
                || System.nanoTime() - startedNanos >= LAUNCH_SKEW.toNanos()) {
              return;
            }
            LockSupport.parkNanos(RETRY_PAUSE.toNanos());
          }
          arrived.set(true);
          onArrival.run();
        };
    Threads.awaitEnd(
        Threads.start("stepfence-tally", sending), worthWaiting ? patience() : WAIT_UNASKED);
    return arrived.get();
  }

  /** Takes what has come, and if it is {@code worthWaiting} for, what comes until all is there. */
  void await(boolean worthWaiting, BooleanSupplier allIsThere) {
    relay.takeWhatHasCome(patience());
    if (worthWaiting) {
      Threads.until(patience(), allIsThere);
    }
  }

  /**
   * Those of these marks' nodes that have figures which they have not sent, or do not answer. If it
   * is {@code worthWaiting}, they are asked again. What the others have sent is taken.
   */
  List<String> nodesBehind(boolean worthWaiting, List<UnsentMark> marks) {
    Queue<UnsentMark> doubted = new ConcurrentLinkedQueue<>(marks);
    Duration patience = patience();
    long start = System.nanoTime();
    BooleanSupplier hasTime = () -> System.nanoTime() - start < patience.toNanos();
    Runnable asking =
        () -> {
          while (true) {
            doubted.removeIf(mark -> hasTime.getAsBoolean() && mark.isSurelyClear(host.slurm()));
            if (doubted.isEmpty() || !worthWaiting || !hasTime.getAsBoolean()) {
              return;
            }
            LockSupport.parkNanos(RETRY_PAUSE.toNanos());
          }
        };
    Threads.awaitEnd(Threads.start("stepfence-tally", asking), patience);
    List<String> behind = doubted.stream().map(mark -> mark.job().node()).toList();
    relay.takeWhatHasCome(patience());
    return behind;
  }

  private Duration patience() {
    return Collections.min(List.of(LONGEST_WAIT, host.timeLeft().dividedBy(3)));
  }
}

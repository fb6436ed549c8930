package org.stepfence.bridge.dispatch;

import java.time.Duration;
import java.util.Map;
import org.stepfence.api.Bytes;

/**
 * What comes with every hook.
 *
 * @param startNanos when it came, by {@link System#nanoTime}
 * @param deadlineNanos when the shim stops waiting
 * @param options what the user gave, by names without dashes; empty before options are read
 */
public record Call(long startNanos, long deadlineNanos, Map<String, Bytes> options) {
  /** A call that the shim waits for this long from now. */
  public static Call within(Duration time, Map<String, Bytes> options) {
    long now = System.nanoTime();
    return new Call(now, now + time.toNanos(), options);
  }

  /** What is left of the time; negative once it is over. */
  public long nanosLeft() {
    return deadlineNanos - System.nanoTime();
  }
}

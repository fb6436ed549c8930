package org.stepfence.bridge.dispatch;

import java.time.Duration;
import java.util.Map;
import org.stepfence.api.Bytes;

/**
 * What comes with every hook.
 *
 * @param deadlineNanos when the shim stops waiting, by {@link System#nanoTime}
 * @param options what the user gave, by names without dashes; empty before options are read
 */
public record Call(long deadlineNanos, Map<String, Bytes> options) {
  /** A call that the shim waits for this long from now. */
  public static Call within(Duration time, Map<String, Bytes> options) {
    return new Call(System.nanoTime() + time.toNanos(), options);
  }

  /** What is left of the time; negative once it is over. */
  public long nanosLeft() {
    return deadlineNanos - System.nanoTime();
  }
}

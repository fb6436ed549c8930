package org.stepfence.proctrack.relay;

import java.time.Duration;
import java.time.Instant;
import java.util.Optional;

/** Lets the first messages of a burst from a job's nodes through. Pure: time is passed in. */
final class MessageLimit {
  private static final int BURST = 8;
  private static final Duration CALM = Duration.ofSeconds(30);

  private final String leftOut;
  private int sinceCalm;
  private Instant last = Instant.EPOCH;

  /** {@code leftOut} stands in for the first message that is left out. */
  MessageLimit(String leftOut) {
    this.leftOut = leftOut;
  }

  Optional<String> pass(String text, Instant now) {
    sinceCalm = now.isAfter(last.plus(CALM)) ? 1 : Math.min(sinceCalm + 1, BURST + 2);
    last = now;
    return sinceCalm > BURST + 1
        ? Optional.empty()
        : Optional.of(sinceCalm > BURST ? leftOut : text);
  }
}

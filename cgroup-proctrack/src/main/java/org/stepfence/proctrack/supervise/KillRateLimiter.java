package org.stepfence.proctrack.supervise;

import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.stepfence.accounting.KillRecord;
import org.stepfence.accounting.LimitRecord;

/**
 * Tells a step's first kills in full, and sums up a storm at ever longer intervals. Pure: time is
 * passed in.
 */
final class KillRateLimiter {
  private static final int BURST = 5;
  private static final Duration CALM = Duration.ofSeconds(30);
  private static final Duration FIRST_SUMMARY = Duration.ofSeconds(1);
  private static final Duration LONGEST_WAIT = Duration.ofMinutes(10);

  private final Map<String, Long> heldBack = new LinkedHashMap<>();
  private String where = "";
  private Instant lastKill = Instant.EPOCH;
  private long sinceCalm;
  private Instant summaryDue = Instant.EPOCH;
  private Duration summaryWait = FIRST_SUMMARY;

  /** The lines to print for a kill; none if it goes into the next summary. */
  List<String> tell(KillRecord kill, Instant now) {
    if (now.isAfter(lastKill.plus(CALM))) {
      sinceCalm = 0;
      summaryWait = FIRST_SUMMARY;
    }
    lastKill = now;
    if (++sinceCalm <= BURST) {
      return kill.lines();
    }
    if (heldBack.isEmpty()) {
      summaryDue = now.plus(summaryWait);
      summaryWait = Collections.min(List.of(summaryWait.multipliedBy(2), LONGEST_WAIT));
    }
    where = kill.where();
    LimitRecord limit = kill.limit();
    heldBack.merge(limit == null ? "an unknown limit" : limit.name(), 1L, Long::sum);
    return List.of();
  }

  boolean holdsBack() {
    return !heldBack.isEmpty();
  }

  /** The summary, if one is due by then. */
  List<String> summary(Instant now) {
    if (heldBack.isEmpty() || now.isBefore(summaryDue)) {
      return List.of();
    }
    long all = heldBack.values().stream().mapToLong(Long::longValue).sum();
    String limits =
        heldBack.entrySet().stream()
            .map(held -> held.getValue() + " by " + held.getKey())
            .collect(Collectors.joining(", "));
    heldBack.clear();
    return List.of(
        where
            + ": out of memory: "
            + all
            + (all == 1 ? " more process was" : " more processes were")
            + " killed ("
            + limits
            + ").");
  }
}

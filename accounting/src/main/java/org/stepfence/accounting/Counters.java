package org.stepfence.accounting;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** The names of what a machine counts, and one step's share of the counts. */
public final class Counters {
  public static final String STEPS = "steps";
  public static final String REFUSALS = "refusals";
  public static final String STALLS = "stalls";
  public static final String PROCESS_LIMITS = "process_limits";
  public static final String KILLS_WITHIN_SHARE = "kills_within_share";
  public static final String BORROWERS_KILLS = "borrowers_kills";
  public static final String SIZER_ROUNDS = "sizer_rounds";

  /** Followed by the kind of limit, as the records name it, or {@code unknown}. */
  public static final String KILLS = "kills.";

  /**
   * Followed by a hook's name and then {@code .nanos} for its total time, or {@code .bucket.N} for
   * the calls that took more than bound N-1 and at most bound N; the last bucket has no bound.
   */
  public static final String HOOK = "hook.";

  public static final List<Long> BUCKET_BOUNDS_MILLIS =
      List.of(1L, 5L, 25L, 100L, 500L, 2_500L, 10_000L);

  private final Map<String, Long> increments = new HashMap<>();

  public synchronized void add(String name, long amount) {
    increments.put(name, increments.getOrDefault(name, 0L) + amount);
  }

  public void hookTook(String hook, long nanos) {
    int bucket = 0;
    while (bucket < BUCKET_BOUNDS_MILLIS.size()
        && nanos > BUCKET_BOUNDS_MILLIS.get(bucket) * 1_000_000) {
      bucket++;
    }
    add(HOOK + hook + ".bucket." + bucket, 1);
    add(HOOK + hook + ".nanos", nanos);
  }

  public synchronized void flushTo(Consumer<Map<String, Long>> totals) {
    if (!increments.isEmpty()) {
      totals.accept(increments);
      increments.clear();
    }
  }
}

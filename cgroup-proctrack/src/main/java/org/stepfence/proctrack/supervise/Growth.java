package org.stepfence.proctrack.supervise;

import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.stepfence.proctrack.state.JobFolder;

/**
 * Which jobs' growth brought a shared limit as near as it is. Pure. Earlier growth counts half for
 * each second that has passed and for each hundredth of the limit that has been taken since, so a
 * job that has stopped growing soon ranks below one that goes on, however slowly.
 */
final class Growth {
  static final long NOTICEABLE_BYTES = 256 << 10;
  private static final Duration LATELY = Duration.ofSeconds(2);

  private static final class Trend {
    long bytes;
    double weight;
    Instant grewAt = Instant.EPOCH;
  }

  private final Map<JobFolder, Trend> trends = new HashMap<>();
  private Instant lastGrowth = Instant.EPOCH;

  void add(Holdings holdings, Instant now) {
    // What jobs hold at the first look may be days old.
    boolean first = trends.isEmpty();
    Map<Trend, Long> grown = new HashMap<>();
    Set<JobFolder> present = new HashSet<>();
    for (Holdings.Holder holder : holdings.holders()) {
      present.add(holder.job().folder());
      Trend trend = trends.computeIfAbsent(holder.job().folder(), job -> new Trend());
      long more = holder.bytes() - trend.bytes;
      if (!first && more >= NOTICEABLE_BYTES) {
        grown.put(trend, more);
      }
      if (first || more < 0 || more >= NOTICEABLE_BYTES) {
        trend.bytes = holder.bytes();
      }
    }
    trends.keySet().retainAll(present);
    if (grown.isEmpty()) {
      return;
    }
    double hundredths =
        100.0
            * grown.values().stream().mapToLong(Long::longValue).sum()
            / holdings.shared().bytes();
    double fading = Math.pow(0.5, Duration.between(lastGrowth, now).toMillis() / 1e3 + hundredths);
    trends.values().forEach(trend -> trend.weight *= fading);
    grown.forEach(
        (trend, more) -> {
          trend.weight += more / Math.max(1, hundredths);
          trend.grewAt = now;
        });
    lastGrowth = now;
  }

  /** It has meaning only beside another job's. */
  double weight(Holdings.Holder holder) {
    Trend trend = trends.get(holder.job().folder());
    return trend == null ? 0 : trend.weight;
  }

  boolean grewLately(Holdings.Holder holder, Instant now) {
    Trend trend = trends.get(holder.job().folder());
    return trend != null && now.isBefore(trend.grewAt.plus(LATELY));
  }
}

package org.stepfence.proctrack.supervise;

import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.stepfence.proctrack.job.Job;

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
    int steps;
    Instant stepStartedAt = Instant.EPOCH;

    void add(long nowHeld, boolean first, Map<Trend, Long> grown) {
      long more = nowHeld - bytes;
      if (!first && more >= NOTICEABLE_BYTES) {
        grown.put(this, more);
      }
      if (first || more < 0 || more >= NOTICEABLE_BYTES) {
        bytes = nowHeld;
      }
    }
  }

  private final Map<Job, Trend> trends = new HashMap<>();
  private final Trend unfenced = new Trend();
  private Instant lastGrowth = Instant.EPOCH;

  void add(Holdings holdings, Instant now) {
    // What jobs hold at the first look may be days old.
    boolean first = trends.isEmpty();
    Map<Trend, Long> grown = new HashMap<>();
    Set<Job> present = new HashSet<>();
    for (Holdings.Holder holder : holdings.holders()) {
      present.add(holder.job());
      Trend trend = trend(holder);
      trend.add(holder.bytes(), first, grown);
      if (!first && holder.member().steps().size() > trend.steps) {
        trend.stepStartedAt = now;
      }
      trend.steps = holder.member().steps().size();
    }
    unfenced.add(holdings.unfenced(), first, grown);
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
    unfenced.weight *= fading;
    grown.forEach(
        (trend, more) -> {
          trend.weight += more / Math.max(1, hundredths);
          trend.grewAt = now;
        });
    lastGrowth = now;
  }

  /** It has meaning only beside another job's. */
  double weight(Holdings.Holder holder) {
    return trend(holder).weight;
  }

  /** Small amounts are those of slurmstepds, and of steps that are starting or ending. */
  double unfencedWeight(Holdings holdings) {
    return holdings.unfenced() >= holdings.shared().bytes() / 20 ? unfenced.weight : 0;
  }

  /** The job that last started a step, if that was after {@code other} last grew. */
  Optional<Holdings.Holder> startedSinceGrowthOf(Holdings.Holder other, Holdings holdings) {
    Instant since = trend(other).grewAt;
    return holdings.holders().stream()
        .filter(holder -> trend(holder).stepStartedAt.isAfter(since))
        .max(Comparator.comparing(holder -> trend(holder).stepStartedAt));
  }

  private Trend trend(Holdings.Holder holder) {
    return trends.computeIfAbsent(holder.job(), job -> new Trend());
  }

  boolean grewLately(Holdings.Holder holder, Instant now) {
    return now.isBefore(trend(holder).grewAt.plus(LATELY));
  }
}

package org.stepfence.proctrack.supervise;

import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.stepfence.accounting.UseRecord;
import org.stepfence.api.Size;
import org.stepfence.proctrack.cgroup.Cgroups;
import org.stepfence.proctrack.cgroup.Memory;
import org.stepfence.proctrack.cgroup.MemorySample;
import org.stepfence.proctrack.plan.Limit;

/** Reads one cgroup's memory, once for all the estimates that follow it. */
final class Sampler {
  private static final long NOTICEABLE_BYTES = 1 << 20;
  private static final Duration LONGEST_SURVEY_PAUSE = Duration.ofMinutes(1);

  private final Memory memory;
  private final Path cgroup;
  private final Programs programs;

  /** Each with the time at which its step started. */
  private final Map<DemandEstimate, Instant> followers = new ConcurrentHashMap<>();

  private volatile @Nullable MemorySample last;
  private volatile boolean hasNewFollower;
  private volatile long hugePages;
  private volatile Instant newestStart = Instant.EPOCH;

  // For the thread that takes a sample.
  private long changes;
  private long current;
  private Instant surveyedAt = Instant.EPOCH;
  private long heldWhenSurveyed;

  Sampler(Cgroups cgroups, Path cgroup) {
    this.memory = cgroups.memory();
    this.cgroup = cgroup;
    this.programs = new Programs(cgroups, cgroup);
  }

  /** With {@code skipsPast}, the estimate leaves out what happened up to the last sample. */
  DemandEstimate follow(Instant started, boolean skipsPast) {
    MemorySample known = last;
    DemandEstimate estimate =
        new DemandEstimate(
            !skipsPast
                ? MemorySample.EMPTY
                : known != null ? known : memory.sample(cgroup).orElse(MemorySample.EMPTY));
    followers.put(estimate, started);
    newestStart = started;
    hasNewFollower = true;
    return estimate;
  }

  void unfollow(DemandEstimate estimate) {
    followers.remove(estimate);
  }

  boolean hasNewFollower() {
    return hasNewFollower;
  }

  Optional<UseRecord> latest() {
    return Optional.ofNullable(last).map(sample -> sample.use().recorded(hugePages, true));
  }

  /** Takes a sample, and gives a number that rises whenever anything has changed. */
  synchronized long take(Optional<Limit> limit, boolean attentive) {
    MemorySample before = last;
    boolean isFirst = hasNewFollower;
    hasNewFollower = false;
    long now = memory.current(cgroup).orElse(Size.ZERO).bytes();
    boolean changed = before == null || Math.abs(now - current) >= NOTICEABLE_BYTES;
    // The breakdown is dear to read. Under a full limit it can change while the total does not.
    if (before == null
        || changed
        || isFirst
        || before.peak().isEmpty()
        || before.reclaimable() >= 8 * NOTICEABLE_BYTES
        || (limit.isPresent() && now >= limit.get().size().bytes() - 4 * NOTICEABLE_BYTES)) {
      current = now;
      read();
    }
    MemorySample after = Objects.requireNonNullElse(last, MemorySample.EMPTY);
    changed |=
        before != null
            && (Math.abs(after.held() - before.held()) >= NOTICEABLE_BYTES
                || after.refaulted() != before.refaulted());
    surveyIfDue(after.held(), attentive || isFirst);
    changes += changed ? 1 : 0;
    return changes;
  }

  // Mapping a cached file changes no figure of the cgroup's, so a quiet one is looked at too.
  private void surveyIfDue(long held, boolean attentive) {
    Instant now = Instant.now();
    Duration pause = Duration.between(surveyedAt, now);
    if (attentive
        || pause.compareTo(Duration.between(newestStart, now).dividedBy(8)) >= 0
        || pause.compareTo(LONGEST_SURVEY_PAUSE) >= 0
        || held > heldWhenSurveyed + Math.max(8 * NOTICEABLE_BYTES, heldWhenSurveyed / 8)) {
      Programs.Survey survey = programs.survey();
      followers.keySet().forEach(estimate -> estimate.add(survey));
      hugePages = survey.hugePageBytes();
      surveyedAt = now;
      heldWhenSurveyed = held;
    }
  }

  /** Reads the breakdown. It waits for no survey, since a step's end does this. */
  void read() {
    synchronized (followers) {
      Optional<MemorySample> sample = memory.sample(cgroup);
      if (sample.isPresent()) {
        last = sample.get();
        Instant now = Instant.now();
        for (Map.Entry<DemandEstimate, Instant> follower : followers.entrySet()) {
          follower.getKey().add(Duration.between(follower.getValue(), now), sample.get());
        }
      }
    }
  }
}

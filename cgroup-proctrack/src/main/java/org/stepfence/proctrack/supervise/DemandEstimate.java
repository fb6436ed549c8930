package org.stepfence.proctrack.supervise;

import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.stepfence.accounting.Demand;
import org.stepfence.api.Size;
import org.stepfence.proctrack.cgroup.MemorySample;
import org.stepfence.proctrack.plan.Limit;

/**
 * Works out from samples what one cgroup needed. Pure: the samples and their times are passed in.
 *
 * <p>The kernel's peak has every spike, but has the file cache in it too. Samples leave the cache
 * out, but miss short spikes. So between two samples the need is bounded by the peak, and by what
 * the page faults in that time can have brought in.
 */
final class DemandEstimate {
  private static final long NOTICEABLE_BYTES = 1 << 20;

  /**
   * Files in a tmpfs, pipes and sockets grow without page faults, so a cgroup that has this much of
   * them is bounded only by its peak.
   */
  private static final long UNFAULTED_BYTES = 8 << 20;

  private static final long LEAST_READ_BACK_BYTES = 4 << 20;
  private static final double STALLED_SHARE = 0.2;
  private static final double MAJOR_FAULTS_A_SECOND = 20;

  /** A stall can end the job, so it takes more than a report of thrashing does. */
  private static final double STALL_SHARE = 0.5;

  private static final double LEAST_STALL_SECONDS = 10;
  private static final double LEAST_THRASHING_SECONDS = 5;
  private static final double LEAST_THRASHING_SHARE = 0.1;

  /**
   * One pass over a file that an earlier job had cached shows as refaults too, but not as often.
   */
  private static final int LEAST_TIMES_REREAD = 3;

  private MemorySample last;
  private Duration lastAge = Duration.ZERO;
  private long peak;
  private long mostHeld;
  private long mostReclaimable;
  private long mostUnfaulted;
  private long mostUnsettled;
  private long mostWithHeaps;
  private long mostHugePages;
  private @Nullable String sizesItself;
  private long readBack;
  private long mostMapped;
  private long mostResident;
  private long bound;
  private double thrashingSeconds;
  private long thrashingRefaults;
  private double stallSeconds;
  private long stallRefaults;

  /** {@code start} is the cgroup before the time that is of interest. */
  DemandEstimate(MemorySample start) {
    last = start;
    mostReclaimable = start.reclaimable();
  }

  synchronized void add(Duration age, MemorySample now) {
    boolean peakRose = now.peak().orElse(0) > last.peak().orElse(0);
    peak = peakRose ? now.peak().getAsLong() : peak;
    mostHeld = Math.max(mostHeld, now.held());
    mostReclaimable = Math.max(mostReclaimable, now.reclaimable());
    mostUnfaulted = Math.max(mostUnfaulted, now.unfaulted());
    mostUnsettled = Math.max(mostUnsettled, now.unsettled());
    readBack += Math.max(0, now.refaulted() - last.refaulted());
    mostMapped = Math.max(mostMapped, now.mapped());

    long most = last.held() + Math.max(0, now.faulted() - last.faulted());
    boolean cacheGaveWay =
        now.reclaimable() + NOTICEABLE_BYTES < last.reclaimable()
            && (now.reclaimed().isEmpty() || !now.reclaimed().equals(last.reclaimed()));
    if (peakRose || cacheGaveWay) {
      // Whatever raised the peak or pushed the cache out, and is no cache now, may have been held.
      most = Math.max(most, now.peak().orElse(0) - now.reclaimable());
    }
    bound =
        Math.max(bound, Math.max(now.held(), Math.min(most, now.peak().orElse(Long.MAX_VALUE))));

    noteThrashing(age.minus(lastAge).toMillis() / 1e3, now);
    last = now;
    lastAge = age;
  }

  /** A look at the processes, just after a sample. */
  synchronized void add(Programs.Survey survey) {
    mostMapped = Math.max(mostMapped, survey.mappedBytes() - last.use().locked());
    if (survey.heapRoomBytes() > 0) {
      mostWithHeaps = Math.max(mostWithHeaps, last.held() + survey.heapRoomBytes());
    }
    mostHugePages = Math.max(mostHugePages, survey.hugePageBytes());
    sizesItself = sizesItself == null ? survey.sizesItself() : sizesItself;
  }

  /**
   * The kernel's own peak for one process, which has the files that it mapped between two looks.
   */
  synchronized void addEndedProcess(long residentBytes) {
    mostResident = Math.max(mostResident, residentBytes);
  }

  private void noteThrashing(double seconds, MemorySample now) {
    long refaults = now.refaulted() - last.refaulted();
    boolean faults = now.majorFaults() - last.majorFaults() >= MAJOR_FAULTS_A_SECOND * seconds;
    // Without the kernel's figure, enough major faults stand for all of the time.
    double waited =
        now.stalled().isPresent()
            ? now.stalled().get().minus(last.stalled().orElse(Duration.ZERO)).toMillis() / 1e3
            : faults ? seconds : 0;
    boolean thrashes = refaults > 0 && waited >= STALLED_SHARE * seconds;
    if (thrashes) {
      thrashingSeconds += seconds;
      thrashingRefaults += refaults;
    }
    // The kernel counts only some refaults as waiting. Reading a file in order causes no major
    // faults.
    // A job whose own code runs for longer than the kernel works and waits for it is getting on.
    boolean stalls =
        thrashes
            && (faults || waited >= STALL_SHARE * seconds)
            && (now.userLeadMicros() - last.userLeadMicros()) / 1e6 < waited;
    // Good seconds cancel bad ones, so a stall is most of the recent time.
    stallSeconds =
        Math.max(
            0, Math.min(2 * LEAST_STALL_SECONDS, stallSeconds + (stalls ? seconds : -seconds)));
    stallRefaults = stallSeconds == 0 ? 0 : stallRefaults + (stalls ? refaults : 0);
  }

  /**
   * Present while the cgroup does little but read again what did not fit in this limit or the
   * task's.
   */
  synchronized Optional<Demand.Thrashing> stall(Optional<Limit> limit, Optional<Limit> taskLimit) {
    long cache = Math.max(NOTICEABLE_BYTES, last.reclaimable());
    if (stallSeconds < LEAST_STALL_SECONDS || stallRefaults < LEAST_TIMES_REREAD * cache) {
      return Optional.empty();
    }
    return limit
        .filter(own -> last.held() + last.reclaimable() >= 0.9 * own.size().bytes())
        .or(() -> taskLimit)
        .map(reached -> new Demand.Thrashing(stallSeconds, stallRefaults, reached.recorded()));
  }

  synchronized MemorySample last() {
    return last;
  }

  synchronized long need() {
    return Math.max(mostHeld, peak - mostReclaimable);
  }

  /**
   * Sums the samples up.
   *
   * @param limit the cgroup's own
   * @param taskLimit that of a task in it which has a smaller one
   * @param enforced what the kernel holds it to, which stands in for a peak that the kernel does
   *     not keep
   */
  synchronized Demand demand(
      Optional<Limit> limit,
      Optional<Limit> taskLimit,
      Optional<Size> enforced,
      @Nullable Integer competingThreads) {
    long ceiling =
        last.peak().orElse(enforced.isPresent() ? enforced.get().bytes() : Demand.UNBOUNDED);
    // Page faults add up in a job that starts many processes, and then say nothing.
    boolean saysNothing =
        mostUnfaulted >= UNFAULTED_BYTES
            || (ceiling == Demand.UNBOUNDED && bound > 2 * need() + UNFAULTED_BYTES);
    long most =
        Math.max(
            need(),
            saysNothing ? ceiling : last.peak().isPresent() ? bound : Math.min(bound, ceiling));
    // Pages that an earlier job lost count as read again too, so only a full limit is blamed.
    Optional<Limit> reached = reached(limit, taskLimit);
    boolean readsBack =
        reached.isPresent()
            && readBack >= Math.max(LEAST_READ_BACK_BYTES, reached.get().size().bytes() / 50);
    long unsettled = Math.min(mostUnsettled, Math.max(0, ceiling - most));
    return new Demand(
        need(),
        most,
        Math.max(mostMapped, mostResident - most - unsettled),
        unsettled,
        mostWithHeaps,
        sizesItself,
        mostHugePages,
        readsBack ? readBack : 0,
        thrashing(reached),
        competingThreads);
  }

  private long room() {
    return Math.max(last.peak().orElse(0), mostHeld + mostReclaimable);
  }

  private Optional<Limit> reached(Optional<Limit> limit, Optional<Limit> taskLimit) {
    return limit.filter(own -> room() >= 0.9 * own.size().bytes()).or(() -> taskLimit);
  }

  private Demand.@Nullable Thrashing thrashing(Optional<Limit> reached) {
    if (thrashingSeconds
            < Math.max(LEAST_THRASHING_SECONDS, LEAST_THRASHING_SHARE * lastAge.toSeconds())
        || thrashingRefaults
            < LEAST_TIMES_REREAD * Math.min(room(), Math.max(NOTICEABLE_BYTES, mostReclaimable))) {
      return null;
    }

    return new Demand.Thrashing(
        thrashingSeconds, thrashingRefaults, reached.map(Limit::recorded).orElse(null));
  }
}

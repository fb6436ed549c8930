package org.stepfence.proctrack.supervise;

import java.nio.file.Path;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.stepfence.accounting.SharingRecord;
import org.stepfence.api.Size;
import org.stepfence.proctrack.config.Setting;
import org.stepfence.proctrack.job.Job;

/** When a shared limit counts as reached, and who dies at it. Pure. */
final class SharedLimitPolicy {
  /** The first stop line. It leaves room for the kernel to slow a fast job down. */
  static final double FIRST_LINE = 0.94;

  /** Where a cgroup holds the limit, the service kills here, so that the kernel need not. */
  static final double LAST_LINE = 0.98;

  private static final double LINE_FOR_PAGE_TABLES = 0.92;

  /** A death that frees less is not worth having, unless it stops a job's growth. */
  static final long WORTH_FREEING_BYTES = 8 << 20;

  record Candidate(Holdings.Holder holder, SharingRecord.Reason reason) {
    boolean isWithinShare() {
      return reason == SharingRecord.Reason.GROWTH || reason == SharingRecord.Reason.NEWEST;
    }
  }

  private SharedLimitPolicy() {}

  /** The jobs in the order in which they die. None answers for the growth of an unfenced job. */
  static List<Candidate> order(Holdings holdings, Growth growth) {
    return holdings.holders().stream()
        .map(holder -> new Candidate(holder, reason(holder, growth)))
        .filter(
            candidate ->
                !candidate.isWithinShare()
                    || growth.weight(candidate.holder()) >= growth.unfencedWeight(holdings))
        .sorted(
            Comparator.comparing(Candidate::reason)
                .thenComparingDouble(candidate -> -degree(candidate, growth))
                .thenComparing(
                    candidate -> candidate.holder().member().state().firstSeen(),
                    Comparator.reverseOrder())
                .thenComparingLong(candidate -> -candidate.holder().job().id()))
        .toList();
  }

  /**
   * The job that the kernel is to prefer if it must kill first. One whose death would free little
   * makes way only for one that is to blame now: it may be about to grow, and a steady job is not.
   */
  static Optional<Holdings.Holder> likelyVictim(Holdings holdings, Growth growth, Instant now) {
    List<Candidate> order = order(holdings, growth);
    Optional<Candidate> first =
        order.stream()
            .filter(
                one ->
                    isWorthKilling(
                        one.holder(),
                        one.isWithinShare()
                            ? 0
                            : one.holder().bytes() - one.holder().use().shared(),
                        growth,
                        now))
            .findFirst();
    // A step that has just started may fill the limit between two checks.
    return first
        .or(() -> order.stream().findFirst())
        .map(
            one ->
                first.isPresent() && !one.isWithinShare()
                    ? one.holder()
                    : growth.startedSinceGrowthOf(one.holder(), holdings).orElse(one.holder()));
  }

  static boolean isWorthKilling(Holdings.Holder holder, long freed, Growth growth, Instant now) {
    return freed >= WORTH_FREEING_BYTES || growth.grewLately(holder, now);
  }

  private static SharingRecord.Reason reason(Holdings.Holder holder, Growth growth) {
    if (holder.borrows()) {
      return SharingRecord.Reason.BORROWED;
    }
    if (holder.member().state().settings().get(Setting.KILL_FIRST)) {
      return SharingRecord.Reason.KILL_FIRST;
    }
    if (holder.bytes() > holder.share()) {
      return SharingRecord.Reason.ABOVE_SHARE;
    }
    return growth.weight(holder) > 0 ? SharingRecord.Reason.GROWTH : SharingRecord.Reason.NEWEST;
  }

  private static double degree(Candidate candidate, Growth growth) {
    Holdings.Holder holder = candidate.holder();
    return switch (candidate.reason()) {
      case BORROWED -> LendingPolicy.rank(holder);
      case KILL_FIRST -> (double) holder.bytes();
      case ABOVE_SHARE -> (double) (holder.bytes() - holder.share());
      case GROWTH -> growth.weight(holder);
      case NEWEST -> 0;
    };
  }

  /** Whether jobs hold more than the limit, which the kernel is then not holding. */
  static boolean isPassed(Holdings holdings) {
    return holdings.held() > holdings.shared().bytes();
  }

  /**
   * Whether it is passed by more than a stop line lets through, so that steady jobs must die too.
   */
  static boolean isFarPassed(Holdings holdings) {
    return holdings.held() > 1.05 * holdings.shared().bytes();
  }

  /** Whether the kernel is about to kill. */
  static boolean isAtLastLine(Holdings holdings) {
    long limit = holdings.shared().bytes();
    // Page tables outlast a process that the kernel has killed, and the kernel then kills another.
    // So with no stop line, the service needs more of a lead.
    double line = holdings.unnamedPageTables() >= limit / 10 ? LINE_FOR_PAGE_TABLES : LAST_LINE;
    return holdings.shared().hasCgroup() && holdings.held() >= line * limit;
  }

  /** Whether jobs hold so much that one may have to die. */
  static boolean isFull(Holdings holdings) {
    return isAtLastLine(holdings) || isPassed(holdings);
  }

  /**
   * The stop line on a limit's cgroup. A line below what jobs hold stays only while a victim dies,
   * so no job is slowed for longer than that.
   */
  static Optional<Size> stopLine(Holdings holdings, boolean isNear, boolean victimDies) {
    long limit = holdings.shared().bytes();
    return holdings.held() >= LAST_LINE * limit && !victimDies
        ? Optional.empty()
        : Optional.of(new Size((long) ((isNear ? LAST_LINE : FIRST_LINE) * limit)));
  }

  /**
   * The stop lines under a quota that has no cgroup: what each step holds, and its part of what is
   * free. The parts add up to what is free, as all steps may start to grow at once and can trade
   * their cache for program memory. Cache that its step needs keeps nearly all, and other cache up
   * to three quarters. Half of the rest goes to the growing jobs alone, or else to the steps that
   * need their cache. The lines lie a little beyond the quota, which must be passed before a job
   * dies.
   */
  static Map<Path, Size> stepLines(Holdings holdings, Set<Job> growingJobs) {
    long limit = holdings.shared().bytes();
    long free = Math.max(0, limit - holdings.held());
    List<Holdings.Step> steps = holdings.steps();
    long needed = cacheOf(steps, true);
    long spare = cacheOf(steps, false);
    long forNeeded = Math.min(needed, free - free / 32);
    long forSpare = Math.min(spare, Math.max(0, free * 3 / 4 - forNeeded));
    long rest = free - forNeeded - forSpare;
    Predicate<Holdings.Step> grows =
        growingJobs.isEmpty()
            ? Holdings.Step::needsCache
            : step -> growingJobs.contains(step.job());
    long growing = steps.stream().filter(grows).count();
    long forGrowing = growing == 0 ? 0 : rest / 2;
    Map<Path, Size> lines = new HashMap<>();
    for (Holdings.Step step : steps) {
      double kept =
          step.needsCache()
              ? (double) forNeeded / Math.max(1, needed)
              : (double) forSpare / Math.max(1, spare);
      long line =
          step.held()
              + (long) (kept * step.cache())
              + (grows.test(step) ? forGrowing / growing : 0)
              + (rest - forGrowing) / steps.size();
      // Spares the kernel a write for each small change.
      long grain = Math.max(1 << 20, limit / 200 / steps.size());
      lines.put(step.cgroup(), new Size((line / grain + 2) * grain));
    }
    return lines;
  }

  private static long cacheOf(List<Holdings.Step> steps, boolean needed) {
    return steps.stream()
        .filter(step -> step.needsCache() == needed)
        .mapToLong(Holdings.Step::cache)
        .sum();
  }
}

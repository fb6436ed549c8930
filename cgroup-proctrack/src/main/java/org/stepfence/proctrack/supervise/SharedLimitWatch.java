package org.stepfence.proctrack.supervise;

import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.stepfence.api.Size;
import org.stepfence.proctrack.cgroup.Cgroups;
import org.stepfence.proctrack.cgroup.Memory;
import org.stepfence.proctrack.cgroup.MemoryUse;
import org.stepfence.proctrack.job.Job;
import org.stepfence.proctrack.job.StepKey;
import org.stepfence.proctrack.job.StepState;
import org.stepfence.proctrack.supervise.Killer.UsersProcess;

/** Detects that one shared limit is near or reached, and carries out the policy's choice. */
final class SharedLimitWatch {
  private static final long MIB = 1 << 20;
  // We look again before CPUs that each take memory this fast could reach the limit.
  private static final long BYTES_PER_MILLI_AND_CPU = MIB;
  private static final long MILLIS_TO_PREPARE = 250;
  private static final Duration TIME_TO_DIE = Duration.ofSeconds(2);
  private static final Duration TIME_TO_FREE = Duration.ofMillis(100);
  private static final Duration DOUBT_LASTS = Duration.ofSeconds(2);

  /**
   * A job that is letting go of memory, whoever killed its process.
   *
   * @param jobBytes the least that it has held since, at {@code progress}
   */
  private record Dying(OptionalLong pid, Job job, long jobBytes, Instant progress) {}

  private final Cgroups cgroups;
  private final Memory memory;
  private final Killer killer;
  private final Growth growth = new Growth();
  private final Growth growthAtWorst = new Growth();
  private Instant doubtedAt = Instant.EPOCH;
  private Backstop.Wanted wanted = Backstop.Wanted.NOTHING;
  private volatile @Nullable Holdings latest;
  private @Nullable Dying dying;
  // Jobs that have had their time to die since the limit was reached.
  private final Set<Job> awaited = new HashSet<>();
  private boolean isNear;
  private boolean isWithinReach;
  // A death may free nothing, as with tmpfs or a stuck victim. Only growth then costs another.
  private long heldAfterKill;
  private Instant checkedAt = Instant.EPOCH;
  private Instant due = Instant.EPOCH;
  private Duration pause = Duration.ZERO;

  SharedLimitWatch(Cgroups cgroups, Consumer<StepKey> afterKill) {
    this.cgroups = cgroups;
    this.memory = cgroups.memory();
    this.killer = new Killer(cgroups, afterKill);
  }

  Backstop.Wanted wanted() {
    return wanted;
  }

  /** From any thread: whether a new step could take other jobs to the limit before we are ready. */
  boolean isWithinReachOf(StepState step) {
    Holdings holdings = latest;
    if (holdings == null) {
      return false;
    }
    boolean isCap = holdings.shared().isCap();
    long speed = bytesPerMilli(holdings) + BYTES_PER_MILLI_AND_CPU * step.jobCpus();
    return holdings.shared().bytes() - holdings.use().atWorst().held() < MILLIS_TO_PREPARE * speed
        && holdings.shared().jobs().stream()
            .filter(member -> isCap || member.state().uid() == step.key().uid())
            .anyMatch(member -> member.job().id() != step.key().jobId());
  }

  /** A stop line was reached. File cache does that all the time, so it only shortens the pause. */
  void notified() {
    due = checkedAt.plus(pause.dividedBy(4));
  }

  /** Checks the limit if that is due, and says when it next is. */
  Instant check(SharedLimit shared, Instant now) {
    Holdings before = latest;
    boolean sameJobs = before != null && before.shared().equals(shared);
    if (sameJobs && now.isBefore(due)) {
      return due;
    }
    // Before memory is read, or a victim that has just died would still seem to hold its part.
    boolean victimLives =
        dying != null && dying.pid().stream().anyMatch(cgroups.proc()::holdsMemory);
    Holdings holdings =
        before != null && sameJobs && dying == null && isUnchanged(before)
            ? before
            : Holdings.read(cgroups, shared);
    latest = holdings;
    growth.add(holdings, now);
    growthAtWorst.add(holdings.atWorst(), now);
    // The service kills only for memory that is held for certain. The kernel may have to kill for
    // the rest, so it is prepared by all of it.
    boolean doubts = isInDoubt(holdings, now);
    Holdings feared = doubts ? holdings.atWorst() : holdings;
    long change = before == null ? 0 : feared.held() - (doubts ? before.atWorst() : before).held();
    isNear = isAbove(feared, nearFrom(feared), isNear);
    // Without a stop line to rely on, the kernel must know the victim while there is still time.
    isWithinReach =
        (doubts || !cgroups.isV2()) && isAbove(feared, reachFrom(feared), isWithinReach);
    followVictim(holdings, victimLives, now);
    boolean reachable = isReachable(holdings);
    if (reachable && dying == null && isReached(holdings, now)) {
      kill(holdings, now);
    }
    if (dying == null || shared.hasCgroup() || !SharedLimitPolicy.isPassed(holdings)) {
      wanted =
          reachable
              ? backstop(
                  shared.hasCgroup() ? feared : holdings, doubts ? growthAtWorst : growth, now)
              : Backstop.Wanted.NOTHING;
    }
    boolean busy = !sameJobs || dying != null || Math.abs(change) >= Growth.NOTICEABLE_BYTES;
    pause = reachable ? pause(feared, busy) : Duration.ofSeconds(1);
    checkedAt = now;
    due = now.plus(pause);
    return due;
  }

  // Spares a quiet node the reading of every job.
  private boolean isUnchanged(Holdings before) {
    if (!before.shared().hasCgroup()) {
      return false;
    }
    MemoryUse now = memory.use(before.shared().cgroup()).orElse(MemoryUse.NONE);
    return Math.abs(now.held() - before.held()) < Growth.NOTICEABLE_BYTES
        && Math.abs(now.doubtful() - before.use().doubtful()) < before.shared().bytes() / 200;
  }

  /** Whether the kernel could come to kill before the memory that is held for certain is near. */
  private boolean isInDoubt(Holdings holdings, Instant now) {
    if (holdings.use().doubtful() >= holdings.shared().bytes() / 20) {
      doubtedAt = now;
    }
    return holdings.shared().hasCgroup()
        && holdings.held() < nearFrom(holdings)
        && now.isBefore(doubtedAt.plus(DOUBT_LASTS));
  }

  private static boolean isAbove(Holdings holdings, long bytes, boolean wasAbove) {
    return holdings.held() >= bytes - (wasAbove ? holdings.shared().bytes() / 100 : 0);
  }

  private static long bytesPerMilli(Holdings holdings) {
    int cpus = holdings.shared().jobs().stream().mapToInt(SharedLimit.Member::cpus).sum();
    return BYTES_PER_MILLI_AND_CPU * Math.max(4, cpus);
  }

  private static long nearFrom(Holdings holdings) {
    return (long) ((SharedLimitPolicy.FIRST_LINE - 0.01) * holdings.shared().bytes());
  }

  private static long reachFrom(Holdings holdings) {
    long limit = holdings.shared().bytes();
    return Math.max(limit / 2, limit - MILLIS_TO_PREPARE * bytesPerMilli(holdings));
  }

  private Duration pause(Holdings holdings, boolean busy) {
    boolean isNotified = holdings.shared().hasCgroup() && cgroups.isV2();
    long millis = (holdings.shared().bytes() - holdings.held()) / bytesPerMilli(holdings);
    return Duration.ofMillis(Math.min(1000, Math.max(busy ? 20 : isNotified ? 500 : 50, millis)));
  }

  // By its own job's memory, since others take what it frees, and free memory of their own.
  private void followVictim(Holdings holdings, boolean lives, Instant now) {
    Dying victim = dying;
    if (victim != null) {
      long bytes = holdings.bytesOf(victim.job());
      if (bytes <= victim.jobBytes() - MIB) {
        dying = new Dying(victim.pid(), victim.job(), bytes, now);
      } else if (!now.isBefore(victim.progress().plus(lives ? TIME_TO_DIE : TIME_TO_FREE))) {
        dying = null;
        heldAfterKill = holdings.held();
      }
    }
    if (!SharedLimitPolicy.isFull(holdings)) {
      heldAfterKill = 0;
      awaited.clear();
    }
  }

  /** Whether the jobs' own limits allow them to reach it together. One alone is the kernel's. */
  private boolean isReachable(Holdings holdings) {
    double most = (double) holdings.left();
    for (SharedLimit.Member member : holdings.shared().jobs()) {
      // A job that has no loan yet is stopped at its reservation.
      Optional<Size> limit =
          member.mayBorrow() && !member.hasLoan()
              ? member.share()
              : memory.limit(member.memory().job());
      most += (double) limit.map(Size::bytes).orElse(Size.LARGEST);
      if (most > holdings.shared().bytes()) {
        return holdings.holders().size() > 1;
      }
    }
    return false;
  }

  private boolean isReached(Holdings holdings, Instant now) {
    boolean hasGrown = holdings.held() >= heldAfterKill + MIB;
    if (SharedLimitPolicy.isPassed(holdings)) {
      return hasGrown || SharedLimitPolicy.isFarPassed(holdings);
    }
    return hasGrown
        && SharedLimitPolicy.isAtLastLine(holdings)
        && holdings.holders().stream().anyMatch(holder -> growth.grewLately(holder, now))
        && !canSwap(holdings);
  }

  /** Whether the kernel can still make room by swapping, as the site allows it to. */
  private boolean canSwap(Holdings holdings) {
    long enough = holdings.shared().bytes() / 100;
    if (cgroups.proc().freeSwap().bytes() < enough || !memory.swapsAtAll()) {
      return false;
    }
    long room = 0;
    for (SharedLimit.Member member : holdings.shared().jobs()) {
      long ofSteps =
          member.steps().stream().mapToLong(step -> memory.swappable(step.memory().step())).sum();
      room += Math.min(ofSteps, memory.swappable(member.memory().job()));
    }
    return room >= enough;
  }

  private Backstop.Wanted backstop(Holdings holdings, Growth grown, Instant now) {
    if (!holdings.shared().hasCgroup()) {
      Set<Job> growing =
          holdings.holders().stream()
              .filter(holder -> growth.grewLately(holder, now))
              .map(holder -> holder.job())
              .collect(Collectors.toSet());
      return new Backstop.Wanted(SharedLimitPolicy.stepLines(holdings, growing), Set.of());
    }
    Map<Path, Size> lines = new HashMap<>();
    // A line would slow down the jobs that lend, and the kernel knows the borrowers already.
    if (cgroups.isV2() && holdings.holders().stream().noneMatch(Holdings.Holder::borrows)) {
      SharedLimitPolicy.stopLine(holdings, isNear, dying != null)
          .ifPresent(line -> lines.put(holdings.shared().cgroup(), line));
    }
    Optional<Holdings.Holder> victim =
        isNear || isWithinReach
            ? SharedLimitPolicy.likelyVictim(holdings, grown, now)
            : Optional.empty();
    return new Backstop.Wanted(
        lines,
        victim
            .filter(holder -> !holder.member().hasLoan())
            .map(holder -> Set.copyOf(holder.member().steps()))
            .orElse(Set.of()));
  }

  private void kill(Holdings holdings, Instant now) {
    for (SharedLimitPolicy.Candidate candidate : SharedLimitPolicy.order(holdings, growth)) {
      Holdings.Holder holder = candidate.holder();
      List<UsersProcess> all = killer.processes(holder.member(), holder.use());
      List<UsersProcess> living = all.stream().filter(one -> !one.isBeingKilled()).toList();
      long freed = living.stream().mapToLong(UsersProcess::bytes).sum();
      // Memory of no living process is on its way out, as when the kernel has killed first.
      if (holder.bytes() - freed >= SharedLimitPolicy.WORTH_FREEING_BYTES
          && !awaited.contains(holder.job())) {
        await(
            holder,
            all.stream().filter(UsersProcess::isBeingKilled).mapToLong(UsersProcess::pid).findAny(),
            now);
        return;
      }
      if (!living.isEmpty() && SharedLimitPolicy.isWorthKilling(holder, freed, growth, now)) {
        // Any job may have ended while we read. The next check sees whether that was enough.
        if (SharedLimitPolicy.isFull(Holdings.read(cgroups, holdings.shared()))) {
          kill(
              holdings,
              candidate,
              Collections.max(living, Comparator.comparingLong(UsersProcess::bytes)),
              now);
        }
        return;
      }
    }
    heldAfterKill = holdings.held();
  }

  private void await(Holdings.Holder holder, OptionalLong pid, Instant now) {
    awaited.add(holder.job());
    dying = new Dying(pid, holder.job(), holder.bytes(), now);
  }

  private void kill(
      Holdings holdings, SharedLimitPolicy.Candidate chosen, UsersProcess victim, Instant now) {
    if (killer.kill(holdings, chosen.holder().job(), victim, chosen.reason())) {
      await(chosen.holder(), OptionalLong.of(victim.pid()), now);
    }
  }

  /** From any thread: what the jobs held at the last check. */
  long held() {
    Holdings holdings = latest;
    return holdings == null ? 0 : holdings.held();
  }
}

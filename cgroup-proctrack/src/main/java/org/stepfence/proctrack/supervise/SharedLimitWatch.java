package org.stepfence.proctrack.supervise;

import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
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
import org.stepfence.proctrack.cgroup.Controller;
import org.stepfence.proctrack.cgroup.Memory;
import org.stepfence.proctrack.kernel.Kernel;
import org.stepfence.proctrack.kernel.Log;
import org.stepfence.proctrack.kernel.Proc;
import org.stepfence.proctrack.state.JobFolder;
import org.stepfence.proctrack.state.StepKey;
import org.stepfence.proctrack.state.StepState;
import org.stepfence.proctrack.step.Machine;

/** Detects that one shared limit is near or reached, and carries out the policy's choice. */
final class SharedLimitWatch {
  private static final Log LOG = new Log(SharedLimitWatch.class);
  private static final long MIB = 1 << 20;
  // We look again before CPUs that each take memory this fast could reach the limit.
  private static final long BYTES_PER_MILLI_AND_CPU = MIB;
  private static final long MILLIS_TO_PREPARE = 250;
  private static final Duration TIME_TO_DIE = Duration.ofSeconds(2);
  private static final Duration TIME_TO_FREE = Duration.ofMillis(100);

  /**
   * A job that is letting go of memory, whoever killed its process.
   *
   * @param jobBytes the least that it has held since, at {@code progress}
   */
  private record Dying(OptionalLong pid, JobFolder job, long jobBytes, Instant progress) {}

  private record UsersProcess(StepState step, long pid, long bytes, boolean isBeingKilled) {}

  private final Machine machine;
  private final Memory memory;
  private final Consumer<StepKey> afterKill;
  private final Growth growth = new Growth();
  private Backstop.Wanted wanted = Backstop.Wanted.NOTHING;
  private volatile @Nullable Holdings latest;
  private @Nullable Dying dying;
  // Jobs that have had their time to die since the limit was reached.
  private final Set<JobFolder> awaited = new HashSet<>();
  private boolean isNear;
  // A death may free nothing, as with tmpfs or a stuck victim. Only growth then costs another.
  private long heldAfterKill;
  private Instant checkedAt = Instant.EPOCH;
  private Instant due = Instant.EPOCH;
  private Duration pause = Duration.ZERO;

  SharedLimitWatch(Machine machine, Consumer<StepKey> afterKill) {
    this.machine = machine;
    this.memory = machine.cgroups().memory();
    this.afterKill = afterKill;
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
    return holdings.shared().bytes() - holdings.held() < MILLIS_TO_PREPARE * speed
        && holdings.shared().jobs().stream()
            .filter(job -> isCap || job.state().uid() == step.key().uid())
            .anyMatch(job -> job.folder().id() != step.key().jobId());
  }

  /** A stop line was reached. File cache does that all the time, so it only shortens the pause. */
  void notified() {
    due = checkedAt.plus(pause.dividedBy(4));
  }

  /** Checks the limit if that is due, and says when it next is. */
  Instant check(NodeView.SharedLimit shared, Instant now) {
    Holdings before = latest;
    boolean sameJobs = before != null && before.shared().equals(shared);
    if (sameJobs && now.isBefore(due)) {
      return due;
    }
    // Before memory is read, or a victim that has just died would still seem to hold its part.
    boolean victimLives =
        dying != null && dying.pid().stream().anyMatch(machine.proc()::holdsMemory);
    Holdings holdings =
        before != null && sameJobs && dying == null && isUnchanged(before)
            ? before
            : Holdings.read(memory, shared);
    long change = before == null ? 0 : holdings.held() - before.held();
    latest = holdings;
    growth.add(holdings, now);
    isNear = holdings.held() >= nearFrom(holdings) - (isNear ? shared.bytes() / 100 : 0);
    followVictim(holdings, victimLives, now);
    boolean reachable = isReachable(holdings);
    if (reachable && dying == null && isReached(holdings, now)) {
      kill(holdings, now);
    }
    if (dying == null || shared.hasCgroup() || !SharedLimitPolicy.isPassed(holdings)) {
      wanted = reachable ? backstop(holdings, now) : Backstop.Wanted.NOTHING;
    }
    boolean busy = !sameJobs || dying != null || Math.abs(change) >= Growth.NOTICEABLE_BYTES;
    pause = reachable ? pause(holdings, busy) : Duration.ofSeconds(1);
    checkedAt = now;
    due = now.plus(pause);
    return due;
  }

  // Spares a quiet node the reading of every job.
  private boolean isUnchanged(Holdings before) {
    return before.shared().hasCgroup()
        && Math.abs(memory.held(before.shared().cgroup()) - before.held())
            < Growth.NOTICEABLE_BYTES;
  }

  private static long bytesPerMilli(Holdings holdings) {
    int cpus = holdings.shared().jobs().stream().mapToInt(NodeView.Job::cpus).sum();
    return BYTES_PER_MILLI_AND_CPU * Math.max(4, cpus);
  }

  // v1 has no stop line, so there the kernel must know the victim while there is still time.
  private long nearFrom(Holdings holdings) {
    long limit = holdings.shared().bytes();
    long belowLine = (long) ((SharedLimitPolicy.FIRST_LINE - 0.01) * limit);
    return machine.cgroups().isV2()
        ? belowLine
        : Math.max(
            limit / 2, Math.min(belowLine, limit - MILLIS_TO_PREPARE * bytesPerMilli(holdings)));
  }

  private Duration pause(Holdings holdings, boolean busy) {
    boolean isNotified = holdings.shared().hasCgroup() && machine.cgroups().isV2();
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
    for (NodeView.Job job : holdings.shared().jobs()) {
      most += (double) memory.limit(job.memory().job()).map(Size::bytes).orElse(Size.LARGEST);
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
    if (machine.proc().freeSwap().bytes() < enough || !memory.swapsAtAll()) {
      return false;
    }
    long room = 0;
    for (NodeView.Job job : holdings.shared().jobs()) {
      long ofSteps =
          job.steps().stream()
              .mapToLong(step -> memory.swappable(step.layout().memory().step()))
              .sum();
      room += Math.min(ofSteps, memory.swappable(job.memory().job()));
    }
    return room >= enough;
  }

  private Backstop.Wanted backstop(Holdings holdings, Instant now) {
    if (!holdings.shared().hasCgroup()) {
      Set<JobFolder> growing =
          holdings.holders().stream()
              .filter(holder -> growth.grewLately(holder, now))
              .map(holder -> holder.job().folder())
              .collect(Collectors.toSet());
      return new Backstop.Wanted(SharedLimitPolicy.stepLines(holdings, growing), Set.of());
    }
    Map<Path, Size> lines = new HashMap<>();
    if (machine.cgroups().isV2()) {
      SharedLimitPolicy.stopLine(holdings, isNear, dying != null)
          .ifPresent(line -> lines.put(holdings.shared().cgroup(), line));
    }
    Optional<Holdings.Holder> victim = isNear ? likelyVictim(holdings, now) : Optional.empty();
    return new Backstop.Wanted(
        lines, victim.map(holder -> Set.copyOf(holder.job().steps())).orElse(Set.of()));
  }

  // A step that has just started may fill the limit between two checks.
  private Optional<Holdings.Holder> likelyVictim(Holdings holdings, Instant now) {
    List<SharedLimitPolicy.Candidate> order = SharedLimitPolicy.order(holdings, growth);
    for (SharedLimitPolicy.Candidate candidate : order) {
      Holdings.Holder holder = candidate.holder();
      if (isWorthKilling(holder, holder.use().program().bytes(), now)) {
        return candidate.isWithinShare()
            ? growth.startedSinceGrowthOf(holder, holdings, now).or(() -> Optional.of(holder))
            : Optional.of(holder);
      }
    }
    return Optional.empty();
  }

  private boolean isWorthKilling(Holdings.Holder holder, long freed, Instant now) {
    return freed >= SharedLimitPolicy.WORTH_FREEING_BYTES || growth.grewLately(holder, now);
  }

  private void kill(Holdings holdings, Instant now) {
    for (SharedLimitPolicy.Candidate candidate : SharedLimitPolicy.order(holdings, growth)) {
      Holdings.Holder holder = candidate.holder();
      List<UsersProcess> all = processes(holder.job());
      List<UsersProcess> living = all.stream().filter(one -> !one.isBeingKilled()).toList();
      long freed = living.stream().mapToLong(UsersProcess::bytes).sum();
      // Memory of no living process is on its way out, as when the kernel has killed first.
      if (holder.use().program().bytes() - freed >= SharedLimitPolicy.WORTH_FREEING_BYTES
          && !awaited.contains(holder.job().folder())) {
        await(
            holder,
            all.stream().filter(UsersProcess::isBeingKilled).mapToLong(UsersProcess::pid).findAny(),
            now);
        return;
      }
      if (!living.isEmpty() && isWorthKilling(holder, freed, now)) {
        // Any job may have ended while we read. The next check sees whether that was enough.
        if (SharedLimitPolicy.isFull(Holdings.read(memory, holdings.shared()))) {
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
    awaited.add(holder.job().folder());
    dying = new Dying(pid, holder.job().folder(), holder.bytes(), now);
  }

  private List<UsersProcess> processes(NodeView.Job job) {
    Proc proc = machine.proc();
    List<UsersProcess> processes = new ArrayList<>();
    for (StepState step : job.steps()) {
      for (long pid : Backstop.usersProcesses(machine, step)) {
        processes.add(
            new UsersProcess(
                step, pid, proc.unreclaimableSize(pid).bytes(), proc.isBeingKilled(pid)));
      }
    }
    return processes;
  }

  private void kill(
      Holdings holdings, SharedLimitPolicy.Candidate chosen, UsersProcess victim, Instant now) {
    Cgroups cgroups = machine.cgroups();
    long pid = victim.pid();
    Optional<Path> leaf =
        machine
            .proc()
            .cgroups(pid)
            .flatMap(text -> cgroups.locate(text, Controller.MEMORY))
            .filter(cgroup -> cgroup.startsWith(victim.step().layout().memory().step()));
    if (leaf.isEmpty()) {
      return;
    }
    JobFolder job = chosen.holder().job().folder();
    StepKey key = victim.step().key();
    Kill.ByService kill =
        new Kill.ByService(
            leaf.get(),
            pid,
            machine.proc().name(pid).orElse(""),
            victim.bytes(),
            holdings.shared().limit(),
            holdings.use(),
            holdings.sharing(job, chosen.reason().toString()));
    // Before the signal, so that the step's last look cannot miss it.
    kill.save(job, key.stepId());
    // As the kernel would, so that a task which must end with its child cannot still exit 0.
    boolean whole = memory.killsTogether(leaf.get()) && cgroups.killAtOnce(leaf.get());
    if (!whole && !cgroups.signalOne(leaf.get(), pid, Kernel.SIGKILL)) {
      kill.file(job, key.stepId()).toFile().delete();
      return;
    }
    await(chosen.holder(), OptionalLong.of(pid), now);
    afterKill.accept(key);
    LOG.info(
        "killed process {} of step {} at {}, chosen for {}",
        pid,
        key,
        kill.limit(),
        chosen.reason());
  }
}

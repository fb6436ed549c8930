package org.stepfence.proctrack.supervise;

import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.stepfence.proctrack.cgroup.Cgroups;
import org.stepfence.proctrack.job.Job;
import org.stepfence.proctrack.job.Step.FencedStep;
import org.stepfence.proctrack.job.StepKey;
import org.stepfence.proctrack.job.StepState;
import org.stepfence.proctrack.job.Store;
import org.stepfence.proctrack.kernel.KernelException;
import org.stepfence.proctrack.kernel.Notifications;

/** The node service's part of the loop: a watch for each shared limit. */
final class SharedLimitSupervision {
  private final Store store;
  private final Cgroups cgroups;
  private final Backstop backstop;
  private final Supplier<Notifications> notifications;
  private final Consumer<StepKey> afterKill;
  private final Warnings warnings = new Warnings("cannot hold a shared limit just now");
  private final Map<Path, SharedLimitWatch> watches = new ConcurrentHashMap<>();
  private final Map<Path, Notifications.Subscription> subscriptions = new HashMap<>();
  private final AtomicBoolean stale = new AtomicBoolean();
  private final BlockingQueue<CountDownLatch> launches = new LinkedBlockingQueue<>();
  // The jobs that have started a step since the limits were read.
  private final Set<Job> unread = ConcurrentHashMap.newKeySet();
  private volatile List<SharedLimit> limits = List.of();
  private long version = -1;

  SharedLimitSupervision(
      Store store,
      Cgroups cgroups,
      Backstop backstop,
      Supplier<Notifications> notifications,
      Consumer<StepKey> afterKill) {
    this.store = store;
    this.cgroups = cgroups;
    this.backstop = backstop;
    this.notifications = notifications;
    this.afterKill = afterKill;
  }

  /**
   * From any thread. Steps that other JVMs host are found at the next round.
   *
   * @return a latch that opens once the step's tasks may start: near a limit, when the kernel is
   *     prepared
   */
  CountDownLatch stepAdded(FencedStep step) {

    unread.add(step.job());
    boolean othersUnread = unread.size() > 1;
    // A job that is alone on the node harms no other, so the next round finds it soon enough.
    if (!othersUnread && isAlone(step.job())) {
      return new CountDownLatch(0);
    }
    stale.set(true);
    // Nobody knows yet how near those jobs have come.
    boolean followsUnread =
        othersUnread && (step.plan().node().isPresent() || step.plan().user().isPresent());
    if (!followsUnread
        && watches.values().stream().noneMatch(watch -> watch.isWithinReachOf(step.state()))) {
      return new CountDownLatch(0);
    }
    CountDownLatch prepared = new CountDownLatch(1);
    launches.add(prepared);
    return prepared;
  }

  /** From any thread: what the jobs under a limit held at its last check. */
  long heldUnder(Path limit) {
    SharedLimitWatch watch = watches.get(limit);
    return watch == null ? 0 : watch.held();
  }

  private boolean isAlone(Job job) {
    return limits.stream()
        .flatMap(limit -> limit.jobs().stream())
        .allMatch(other -> other.job().equals(job));
  }

  /** Checks the limits that are due, and says when the next is. */
  Instant check(Instant now, boolean round) {
    List<CountDownLatch> waiting = new ArrayList<>();
    launches.drainTo(waiting);
    if (stale.getAndSet(false) || round) {
      Set<Job> added = Set.copyOf(unread);
      long latest = store.version();
      limits = latest == version ? limits : SharedLimit.allIn(store);
      version = latest;
      unread.removeAll(added);
      watches.keySet().retainAll(limits.stream().map(SharedLimit::cgroup).toList());
    }
    Instant next = Instant.MAX;
    Backstop.Wanted wanted = Backstop.Wanted.NOTHING;
    Set<StepState> capsVictims = new HashSet<>();
    for (SharedLimit limit : limits) {
      try {
        SharedLimitWatch watch =
            watches.computeIfAbsent(
                limit.cgroup(), key -> new SharedLimitWatch(cgroups, afterKill));
        next = Supervisor.earlier(next, watch.check(limit, now));
        wanted = wanted.plus(watch.wanted());
        capsVictims.addAll(limit.isCap() ? watch.wanted().victims() : Set.of());
        watch.wanted().stopLines().keySet().forEach(cgroup -> subscribe(cgroup, limit.cgroup()));
      } catch (RuntimeException e) {
        warnings.of(e);
      }
    }
    for (Path cgroup : List.copyOf(subscriptions.keySet())) {
      if (!wanted.stopLines().containsKey(cgroup)) {
        subscriptions.remove(cgroup).cancel();
      }
    }
    // A process has one score, and a quota's victim must not compete with the cap's.
    backstop.want(
        capsVictims.isEmpty() ? wanted : new Backstop.Wanted(wanted.stopLines(), capsVictims),
        round,
        waiting);
    return next;
  }

  private void subscribe(Path cgroup, Path limit) {
    if (subscriptions.containsKey(cgroup)) {
      return;
    }
    subscriptions.put(cgroup, () -> {});
    Runnable reached =
        () -> Optional.ofNullable(watches.get(limit)).ifPresent(SharedLimitWatch::notified);
    try {
      subscriptions.put(cgroup, cgroups.memory().onHigh(notifications.get(), cgroup, reached));
    } catch (KernelException goneOrBeforeLinux53) {
      // The watch polls in any case.
    }
  }
}

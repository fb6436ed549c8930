package org.stepfence.proctrack.supervise;

import java.nio.file.Path;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.stepfence.proctrack.kernel.KernelException;
import org.stepfence.proctrack.kernel.Notifications;
import org.stepfence.proctrack.state.JobFolder;
import org.stepfence.proctrack.state.StepKey;
import org.stepfence.proctrack.step.Machine;

/**
 * The node service's part of the loop: a watch for each shared limit, over one view of the node.
 */
final class SharedLimitSupervision {
  private final Machine machine;
  private final NodeView view;
  private final Backstop backstop;
  private final Supplier<Notifications> notifications;
  private final Consumer<StepKey> afterKill;
  private final Warnings warnings = new Warnings("cannot hold a shared limit just now");
  private final Map<Path, SharedLimitWatch> watches = new HashMap<>();
  private final Map<Path, Notifications.Subscription> subscriptions = new HashMap<>();
  private final AtomicBoolean stale = new AtomicBoolean();
  private List<NodeView.SharedLimit> limits = List.of();

  SharedLimitSupervision(
      Machine machine,
      Backstop backstop,
      Supplier<Notifications> notifications,
      Consumer<StepKey> afterKill) {
    this.machine = machine;
    this.view = new NodeView(machine.store());
    this.backstop = backstop;
    this.notifications = notifications;
    this.afterKill = afterKill;
  }

  /** From any thread. Steps that other JVMs host are found at the next round. */
  void jobChanged(JobFolder job) {
    view.forget(job);
    stale.set(true);
  }

  /** Checks the limits that are due, and says when the next is. */
  Instant check(Instant now, boolean round) {
    if (stale.getAndSet(false) || round) {
      limits = view.read();
      watches.keySet().retainAll(limits.stream().map(NodeView.SharedLimit::cgroup).toList());
    }
    Instant next = Instant.MAX;
    Backstop.Wanted wanted = Backstop.Wanted.NOTHING;
    for (NodeView.SharedLimit limit : limits) {
      try {
        SharedLimitWatch watch =
            watches.computeIfAbsent(
                limit.cgroup(), key -> new SharedLimitWatch(machine, afterKill));
        next = Supervisor.earlier(next, watch.check(limit, now));
        wanted = wanted.plus(watch.wanted());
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
    backstop.want(wanted, round);
    return next;
  }

  private void subscribe(Path cgroup, Path limit) {
    if (subscriptions.containsKey(cgroup)) {
      return;
    }
    subscriptions.put(cgroup, () -> {});
    try {
      subscriptions.put(
          cgroup,
          machine
              .cgroups()
              .memory()
              .onHigh(
                  notifications.get(),
                  cgroup,
                  () ->
                      Optional.ofNullable(watches.get(limit))
                          .ifPresent(SharedLimitWatch::notified)));
    } catch (KernelException goneOrBeforeLinux53) {
      // The watch polls in any case.
    }
  }
}

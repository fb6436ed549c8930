package org.stepfence.proctrack.supervise;

import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.stepfence.proctrack.config.OomPolicy;
import org.stepfence.proctrack.kernel.Daemons;
import org.stepfence.proctrack.kernel.Notifications;
import org.stepfence.proctrack.report.StepRecord;
import org.stepfence.proctrack.step.FencedStep;
import org.stepfence.proctrack.step.Machine;

/**
 * Watches all of this JVM's steps on two threads: this one samples, and a {@link KillListener}
 * waits for kills. Hooks only add and remove steps, so JNA is never loaded on the way to a launch.
 */
public final class Watcher {
  private static final Logger LOG = LoggerFactory.getLogger(Watcher.class);
  // A step that is over by then needs only its last look, and is spared the loading of JNA.
  private static final Duration FIRST_LOOK = Duration.ofMillis(250);
  private static final Duration ROUND = Duration.ofSeconds(1);

  private static final class Schedule {
    long dueNanos;
    boolean subscribed;
  }

  private final Machine machine;
  private final boolean hasThreads;
  private final OomLog oomLog;
  private final Map<StepWatch, Schedule> watches = new ConcurrentHashMap<>();
  private volatile @Nullable Notifications<StepWatch> notifications;
  private volatile boolean holdsQuotas;
  // A new job changes how near its user is to the quota, so the last pause no longer holds.
  private volatile boolean hasNewStep;
  private @Nullable Thread thread;

  public Watcher(Machine machine) {
    this(machine, true);
  }

  private Watcher(Machine machine, boolean hasThreads) {
    this.machine = machine;
    this.hasThreads = hasThreads;
    this.oomLog = new OomLog(machine.proc().kernel());
  }

  /** A watcher that takes only each step's last look. */
  public static Watcher withoutThreads(Machine machine) {
    return new Watcher(machine, false);
  }

  /** For the node service, which alone sees all of a user's jobs. */
  public void holdQuotas() {
    holdsQuotas = true;
  }

  /** Starts to watch a step. */
  public StepWatch watch(FencedStep step, Audience audience) {
    StepWatch watch = new StepWatch(machine, step, audience, oomLog);
    Schedule schedule = new Schedule();
    schedule.dueNanos =
        System.nanoTime() + (step.plan().onOom() == OomPolicy.PROCESS ? FIRST_LOOK.toNanos() : 0);
    watches.put(watch, schedule);
    hasNewStep = true;
    if (hasThreads) {
      LockSupport.unpark(thread());
    }
    return watch;
  }

  private synchronized Thread thread() {
    if (thread == null) {
      thread = Daemons.start("stepfence-watcher", this::run);
    }
    return thread;
  }

  /** Takes a step's last look, and stops watching it. */
  public StepRecord finish(StepWatch watch) {
    try {
      return watch.finish();
    } finally {
      drop(watch);
    }
  }

  /** Stops watching a step, and changes nothing. */
  public void drop(StepWatch watch) {
    watch.close();
    watches.remove(watch);
    Notifications<StepWatch> listening = notifications;
    if (listening != null) {
      listening.unsubscribe(watch);
    }
  }

  private void run() {
    QuotaWatch quotas = new QuotaWatch(machine);
    long quotasDue = System.nanoTime();
    long roundDue = System.nanoTime() + ROUND.toNanos();
    long kills = 0;
    while (!Thread.currentThread().isInterrupted()) {
      if (System.nanoTime() - roundDue >= 0) {
        roundDue = System.nanoTime() + ROUND.toNanos();
        long before = kills;
        kills = guarded(() -> round(before), before);
      }
      if (holdsQuotas && (hasNewStep || System.nanoTime() - quotasDue >= 0)) {
        hasNewStep = false;
        Duration pause = guarded(() -> quotas.check(watches.keySet()), ROUND);
        quotasDue = System.nanoTime() + pause.toNanos();
      }
      long wait = Math.min(tickDue(roundDue), roundDue - System.nanoTime());
      if (watches.isEmpty()) {
        LockSupport.park();
      } else {
        LockSupport.parkNanos(holdsQuotas ? Math.min(wait, quotasDue - System.nanoTime()) : wait);
      }
    }
  }

  // Poll the node-wide kill counter, because v1 sends no event when the whole machine runs out.
  private long round(long killsBefore) {
    long kills = watches.isEmpty() ? killsBefore : machine.proc().oomKills();
    for (StepWatch watch : watches.keySet()) {
      if (kills != killsBefore) {
        guarded(watch, watch::look);
      }
      guarded(watch, watch::summarize);
    }
    return kills;
  }

  /** Does the steps' due work, and gives the time until a new step's is due. */
  private long tickDue(long roundDue) {
    long wait = Long.MAX_VALUE;
    for (Map.Entry<StepWatch, Schedule> entry : watches.entrySet()) {
      StepWatch watch = entry.getKey();
      Schedule schedule = entry.getValue();
      if (System.nanoTime() - schedule.dueNanos < 0) {
        wait = schedule.subscribed ? wait : Math.min(wait, schedule.dueNanos - System.nanoTime());
        continue;
      }
      if (!schedule.subscribed) {
        schedule.subscribed = true;
        guarded(watch, () -> subscribe(watch));
      }
      // Later ticks fall on the rounds, so that idle steps share one wake-up.
      schedule.dueNanos = roundDue;
      guarded(watch, () -> schedule.dueNanos += watch.tick().minus(ROUND).toNanos());
    }
    return wait;
  }

  private void subscribe(StepWatch watch) {
    Notifications<StepWatch> listening = notifications;
    if (listening == null) {
      listening = new Notifications<>();
      notifications = listening;
      Daemons.start("stepfence-kills", new KillListener(listening, machine.cgroups().isV2()));
    }
    try {
      watch.subscribe(listening);
    } finally {
      if (!watches.containsKey(watch)) {
        listening.unsubscribe(watch);
      }
    }
    watch.look();
  }

  /** Trouble in the work for all steps must not end the thread. */
  private static <T> T guarded(Supplier<T> work, T onTrouble) {
    try {
      return work.get();
    } catch (RuntimeException e) {
      LOG.warn("cannot watch the node's steps just now: {}", e.toString());
      return onTrouble;
    }
  }

  /** One step's trouble must not stop the watch over the others. */
  static void guarded(StepWatch watch, Runnable work) {
    try {
      work.run();
    } catch (RuntimeException | LinkageError e) {
      if (!watch.isClosed()) {
        LOG.warn(
            "trouble in watching step {}, which goes on: {}", watch.step().key(), e.toString());
      }
    }
  }
}

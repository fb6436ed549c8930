package org.stepfence.proctrack.supervise;

import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.stepfence.accounting.StepRecord;
import org.stepfence.accounting.slurm.Accounting;
import org.stepfence.proctrack.cgroup.Cgroups;
import org.stepfence.proctrack.cgroup.Memory;
import org.stepfence.proctrack.config.Setting.OomPolicy;
import org.stepfence.proctrack.job.Job;
import org.stepfence.proctrack.job.Step.FencedStep;
import org.stepfence.proctrack.job.StepKey;
import org.stepfence.proctrack.job.Store;
import org.stepfence.proctrack.job.Watch;
import org.stepfence.proctrack.kernel.KernelException;
import org.stepfence.proctrack.kernel.Notifications;
import org.stepfence.proctrack.kernel.Threads;
import org.stepfence.proctrack.leftovers.Leftovers;
import org.stepfence.proctrack.plan.Plan;
import org.stepfence.proctrack.relay.JobRelay;
import org.stepfence.proctrack.relay.JobSocket;
import org.stepfence.spi.TaskExits;

/**
 * The one loop of a JVM. It waits for the kernel's notifications and for the clock, and hands each
 * step's work to that step's queue, so that nothing which can block runs here. In the node service
 * it also holds the limits that jobs share.
 */
public final class Supervisor implements AutoCloseable {
  // A step that is over by then needs only its last look, and is spared the loading of JNA.
  private static final Duration FIRST_LOOK = Duration.ofMillis(250);
  private static final Duration ROUND = Duration.ofSeconds(1);
  // v1 notifies before it kills, and names no step. So we look for this long, ever less often.
  private static final Duration V1_LOOKS = Duration.ofSeconds(2);
  private static final Duration LONGEST_LAUNCH_WAIT = Duration.ofSeconds(2);
  private static final Duration UNRESPONSIVE = Duration.ofSeconds(30);

  enum Action {
    LOOK,
    LOOK_IF_COUNTED,
    CATCH_UP,
    THRESHOLDS,
    UPKEEP
  }

  private final Store store;
  private final Cgroups cgroups;
  private final Leftovers leftovers;
  private final Accounting controller;
  private final Killer killer;
  private final InstantSource clock;
  private final boolean hasThreads;
  private final ActionQueues queues;
  private final Warnings warnings = new Warnings("cannot supervise the node just now");
  private final OomLog oomLog;
  private final Map<Job, SupervisedJob> jobs = new ConcurrentHashMap<>();
  private final Set<Schedule> steps = ConcurrentHashMap.newKeySet();
  private final Set<Sampling> watched = ConcurrentHashMap.newKeySet();
  private final ActionQueues.Queue<Action> jobsQueue;
  private final ActionQueues.Queue<Action> loansQueue;
  private volatile Instant loansDue = Instant.EPOCH;
  private volatile StepUpkeep.Round thisRound =
      new StepUpkeep.Round(0, ConcurrentHashMap.newKeySet());
  private final AtomicBoolean woken = new AtomicBoolean();
  private volatile @Nullable Notifications notifications;
  private volatile @Nullable SharedLimitSupervision sharedLimits;
  private volatile @Nullable Thread thread;
  private volatile Instant lastPass;
  private Instant roundDue = Instant.EPOCH;
  private long machineKills;
  private Instant machineKillsDue = Instant.EPOCH;

  private Supervisor(
      Store store,
      Cgroups cgroups,
      Leftovers leftovers,
      Accounting controller,
      InstantSource clock,
      boolean hasThreads) {
    this.store = store;
    this.cgroups = cgroups;
    this.leftovers = leftovers;
    this.controller = controller;
    this.killer = new Killer(cgroups, this::lookAt);
    this.clock = clock;
    this.hasThreads = hasThreads;
    this.queues = new ActionQueues(clock, hasThreads);
    this.oomLog = new OomLog(cgroups.kernel());
    this.lastPass = clock.instant();
    this.jobsQueue =
        queues.newQueue("cannot follow the jobs' processes", action -> followProcesses());
    Lending lending = new Lending(cgroups, leftovers, clock, killer);
    this.loansQueue =
        queues.newQueue(
            "cannot lend memory just now", action -> checkLoansIn(lending.check(jobs.values())));
  }

  private void checkLoansIn(Duration pause) {
    if (pause.compareTo(ROUND) < 0) {
      loansDue = clock.instant().plus(pause);
      wake();
    }
  }

  private void followProcesses() {
    for (SupervisedJob job : jobs.values()) {
      if (job.followProcesses(sharedLimits != null)) {
        steps.stream().filter(schedule -> schedule.job.equals(job)).forEach(Schedule::upkeepSoon);
      }
    }
  }

  /** Starts its threads with its first work. */
  public static Supervisor onThreads(
      Store store, Cgroups cgroups, Leftovers leftovers, Accounting controller) {
    // It must not follow the wall clock's steps.
    Instant zero = Instant.now().minusNanos(System.nanoTime());
    return new Supervisor(
        store, cgroups, leftovers, controller, () -> zero.plusNanos(System.nanoTime()), true);
  }

  /** Starts no thread and no process: it does all its work within calls of {@link #pass}. */
  public static Supervisor byHand(
      Store store,
      Cgroups cgroups,
      Leftovers leftovers,
      Accounting controller,
      InstantSource clock) {
    return new Supervisor(store, cgroups, leftovers, controller, clock, false);
  }

  /** For the node service, which alone acts on jobs that other JVMs host. */
  public void holdSharedLimits() {
    store.holdInMemory();
    Backstop backstop =
        new Backstop(store.folder().resolve("backstop"), cgroups, queues, hasThreads);
    sharedLimits =
        new SharedLimitSupervision(store, cgroups, backstop, this::notifications, this::lookAt);
    wake();
  }

  /**
   * Call it before the tasks start. Near a shared limit, it waits until the kernel is prepared. If
   * the step wants a signal, it waits for the first check, which a new JVM is slow to make.
   */
  public Watch add(FencedStep fenced, JobRelay relay) {
    Schedule schedule = join(fenced, job -> new Schedule(job, fenced, relay));
    steps.add(schedule);
    schedule.job.add(new SupervisedJob.Speaker(fenced, relay));
    fenced.plan().total().ifPresent(total -> holdTotal(schedule.job, fenced, total));
    SharedLimitSupervision shared = sharedLimits;
    CountDownLatch prepared = shared == null ? new CountDownLatch(0) : shared.stepAdded(fenced);
    wake();
    holdLaunch(
        prepared,
        Math.min(LONGEST_LAUNCH_WAIT.toMillis(), fenced.host().timeLeft().toMillis() / 4));
    if (fenced.plan().signal().isPresent() && !schedule.step.thresholds().isEmpty()) {
      holdLaunch(schedule.checked, fenced.host().timeLeft().toMillis() / 4);
    }
    return schedule;
  }

  private void holdTotal(SupervisedJob job, FencedStep step, Plan.Total total) {
    if (total.addsUp()) {
      job.holdTotal(() -> new TotalCap(job, step, controller, clock, killer), queues);
    } else {
      JobSocket.neverAnswer(step.job(), step.key().uid());
    }
  }

  private <W> W join(FencedStep step, Function<SupervisedJob, W> watch) {
    SupervisedJob job =
        Objects.requireNonNull(
            jobs.compute(
                step.job(),
                (key, known) -> (known == null ? new SupervisedJob(step) : known).add(step)));
    try {
      return watch.apply(job);
    } catch (RuntimeException e) {
      leave(step);
      throw e;
    }
  }

  private void leave(FencedStep step) {
    jobs.computeIfPresent(step.job(), (key, job) -> job.remove(step) ? null : job);
  }

  private long heldUnder(Path limit) {
    SharedLimitSupervision shared = sharedLimits;
    return shared == null ? 0 : shared.heldUnder(limit);
  }

  private void holdLaunch(CountDownLatch until, long mostMillis) {
    try {
      boolean unused = until.await(hasThreads ? mostMillis : 0, TimeUnit.MILLISECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  /** Samples a step under {@code Enforce=no}. */
  public Watch watch(FencedStep unfenced) {
    Sampling sampling = join(unfenced, job -> new Sampling(job, unfenced));
    watched.add(sampling);
    wake();
    return sampling;
  }

  /** Whether the loop has come round lately. */
  public boolean isResponsive() {
    return thread == null || clock.instant().isBefore(lastPass.plus(UNRESPONSIVE));
  }

  private synchronized void wake() {
    if (hasThreads && thread == null) {
      thread = Threads.start("stepfence-supervisor", this::run);
    }
    woken.set(true);
    Notifications listening = notifications;
    if (listening != null) {
      listening.wake();
    } else {
      LockSupport.unpark(thread);
    }
  }

  private void run() {
    Duration pause = Duration.ZERO;
    while (!Thread.currentThread().isInterrupted()) {
      try {
        pause = pass(pause);
      } catch (RuntimeException | Error e) {
        warnings.of(e);
        LockSupport.parkNanos(ROUND.toNanos());
      }
    }
  }

  /** Waits for news for at most this long, does what is due, and gives the time until more is. */
  public Duration pass(Duration atMost) {
    await(woken.getAndSet(false) ? Duration.ZERO : atMost);
    Instant now = clock.instant();
    boolean round = !now.isBefore(roundDue);
    boolean machineKilled = false;
    if (round) {
      roundDue = now.plus(ROUND);
      thisRound = new StepUpkeep.Round(thisRound.number() + 1, ConcurrentHashMap.newKeySet());
      machineKilled = hasMachineKilled(now);
    }
    Instant next = roundDue;
    SharedLimitSupervision shared = sharedLimits;
    try {
      next = shared == null ? next : earlier(next, shared.check(now, round));
    } catch (RuntimeException e) {
      warnings.of(e);
    }
    boolean limitsProcesses = false;
    boolean lends = false;
    for (Schedule schedule : steps) {
      next = earlier(next, schedule.submitWhatIsDue(now, round, machineKilled));
      limitsProcesses |= schedule.fenced.plan().maxProcesses().isPresent();
      lends |= schedule.started && schedule.fenced.plan().loan().isPresent();
    }
    if (lends && (round || !now.isBefore(loansDue))) {
      loansDue = Instant.MAX;
      loansQueue.submit(Action.UPKEEP);
    }
    next = lends ? earlier(next, loansDue) : next;
    if (round) {
      jobs.values().forEach(SupervisedJob::checkTotal);
    }
    if (round && limitsProcesses) {
      jobsQueue.submit(Action.UPKEEP);
    }
    for (Sampling sampling : watched) {
      if (round && now.isAfter(sampling.due)) {
        sampling.queue.submit(Action.UPKEEP);
      }
    }
    next = earlier(next, queues.relieveStuckOnes());
    lastPass = clock.instant();
    return next.isAfter(lastPass) ? Duration.between(lastPass, next) : Duration.ZERO;
  }

  // v1 sends no notification when the whole machine runs out, so we poll the machine's count.
  private boolean hasMachineKilled(Instant now) {
    boolean notified = steps.stream().allMatch(one -> one.isNotifiedOfEveryKill || !one.started);
    if (steps.isEmpty() || (notified && now.isBefore(machineKillsDue))) {
      return false;
    }
    long before = machineKills;
    machineKills = cgroups.proc().oomKills();
    machineKillsDue = dueAfter(StepUpkeep.LONGEST_PAUSE);
    return machineKills != before;
  }

  /** Upkeep falls on the rounds, and that of all steady steps on the same one. */
  private Instant dueAfter(Duration pause) {
    Instant due = clock.instant().plus(pause);
    return pause.equals(StepUpkeep.LONGEST_PAUSE)
        ? Instant.ofEpochSecond(due.getEpochSecond() / pause.toSeconds() * pause.toSeconds())
        : due.minus(ROUND.dividedBy(2));
  }

  static Instant earlier(Instant one, Instant other) {
    return one.isBefore(other) ? one : other;
  }

  private void await(Duration atMost) {
    Notifications listening = notifications;
    if (listening != null) {
      listening.await(atMost);
    } else {
      LockSupport.parkNanos(atMost.toNanos());
    }
  }

  // Only the loop calls this, so JNA is never loaded on the way to a launch.
  private Notifications notifications() {
    Notifications listening = notifications;
    if (listening == null) {
      listening = cgroups.kernel().notifications();
      notifications = listening;
    }
    return listening;
  }

  private void lookAt(StepKey key) {
    for (Schedule schedule : steps) {
      if (schedule.fenced.key().equals(key)) {
        schedule.queue.submit(Action.LOOK);
      }
    }
  }

  @Override
  public void close() {
    Thread loop = thread;
    if (loop != null) {
      loop.interrupt();
      wake();
      Threads.awaitEnd(loop, UNRESPONSIVE);
    }
    queues.close();
  }

  /** When a step that is only watched is next sampled. */
  private final class Sampling implements Watch {
    final FencedStep unfenced;
    final WatchedStep step;
    final ActionQueues.Queue<Action> queue;
    volatile Instant due = clock.instant().plus(FIRST_LOOK);

    Sampling(SupervisedJob job, FencedStep unfenced) {
      this.unfenced = unfenced;
      this.step = new WatchedStep(job, unfenced);
      this.queue =
          queues.newQueue(
              "trouble in watching step " + unfenced.key(),
              action -> due = dueAfter(step.sample(thisRound.number())));
    }

    @Override
    public void taskEnded(TaskExits soFar) {
      step.usage.taskEnded(soFar);
    }

    @Override
    public Optional<StepRecord> lastLook() {
      return Optional.of(step.finish());
    }

    @Override
    public void stop() {
      watched.remove(this);
      step.usage.close();
      leave(unfenced);
    }
  }

  /** When one step is next due for what. */
  private final class Schedule implements Watch {
    final SupervisedJob job;
    final FencedStep fenced;
    final SupervisedStep step;
    final ActionQueues.Queue<Action> queue;
    volatile Instant upkeepDue;
    final Queue<Notifications.Subscription> subscriptions = new ConcurrentLinkedQueue<>();
    volatile Instant thresholdsDue;
    final CountDownLatch checked = new CountDownLatch(1);
    volatile boolean started;
    boolean isNotifiedOfEveryKill;
    Instant notifiedAt = Instant.EPOCH;
    Instant lookDue = Instant.MAX;

    Schedule(SupervisedJob job, FencedStep fenced, JobRelay relay) {
      this.job = job;
      this.fenced = fenced;
      this.step =
          new SupervisedStep(
              leftovers, clock, oomLog, Supervisor.this::heldUnder, job, fenced, relay);
      this.queue = queues.newQueue("trouble in supervising step " + fenced.key(), this::run);
      boolean urgent =
          fenced.plan().onOom() != OomPolicy.PROCESS || fenced.plan().signal().isPresent();
      this.upkeepDue = clock.instant().plus(urgent ? Duration.ZERO : FIRST_LOOK);
      this.thresholdsDue = step.thresholds().isEmpty() ? Instant.MAX : upkeepDue;
    }

    @Override
    public void taskEnded(TaskExits soFar) {
      step.taskEnded(soFar);
    }

    @Override
    public Optional<StepRecord> lastLook() {
      return Optional.of(step.finish());
    }

    @Override
    public void stop() {
      step.close();
      steps.remove(this);
      unsubscribe();
      leave(fenced);
    }

    /** Gives the time at which more is due, unless that falls on a round. */
    Instant submitWhatIsDue(Instant now, boolean round, boolean machineKilled) {
      if (!started && now.isBefore(upkeepDue)) {
        return upkeepDue;
      }
      boolean first = !started;
      if (first) {
        started = true;
        subscribe();
      }
      if (first || machineKilled) {
        queue.submit(Action.LOOK);
      }
      if (!now.isBefore(lookDue)) {
        queue.submit(Action.LOOK_IF_COUNTED);
        Duration since = Duration.between(notifiedAt, now);
        boolean again = !cgroups.isV2() && since.compareTo(V1_LOOKS) < 0;
        lookDue = again ? now.plus(since.dividedBy(8)).plusMillis(1) : Instant.MAX;
      }
      if (first || (round && now.isAfter(upkeepDue))) {
        queue.submit(Action.UPKEEP);
      }
      if (round && (sharedLimits == null || step.holdsKillsBack())) {
        queue.submit(Action.CATCH_UP);
      }
      if (!now.isBefore(thresholdsDue)) {
        thresholdsDue = now.plus(ROUND);
        queue.submit(Action.THRESHOLDS);
      }
      return earlier(lookDue, thresholdsDue);
    }

    // Not before its first look, which a short step is spared.
    void upkeepSoon() {
      if (started) {
        upkeepDue = Instant.EPOCH;
      }
    }

    private void checkThresholds() {
      Optional<Duration> pause = step.checkThresholds();
      checked.countDown();
      thresholdsDue =
          pause.isEmpty()
              ? Instant.MAX
              : clock.instant().plus(Collections.min(List.of(ROUND, pause.get())));
      if (pause.isPresent() && pause.get().compareTo(ROUND) < 0) {
        wake();
      }
    }

    private void run(Action action) {
      switch (action) {
        case LOOK -> step.look();
        case LOOK_IF_COUNTED -> step.lookIfCounted();
        case CATCH_UP -> step.catchUp();
        case THRESHOLDS -> checkThresholds();
        case UPKEEP -> upkeepDue = dueAfter(step.upkeep(thisRound));
      }
    }

    private void subscribe() {
      try {
        Memory memory = cgroups.memory();
        subscriptions.add(cgroups.kernel().keepOpen(step.polledFiles()));
        subscriptions.add(memory.onKill(notifications(), fenced.stepCgroup(), this::notified));
        isNotifiedOfEveryKill = cgroups.notifiesOfEveryKill(fenced.stepCgroup());
        for (Threshold threshold : step.thresholds()) {
          memory
              .onUse(notifications(), threshold.lines(), this::crossedLine)
              .ifPresent(subscriptions::add);
        }
      } catch (KernelException | LinkageError e) {
        if (steps.contains(this)) {
          warnings.of(e); // The machine's count still shows its kills.
        }
      }
      if (!steps.contains(this)) {
        unsubscribe();
      }
    }

    private void notified() {
      notifiedAt = clock.instant();
      lookDue = notifiedAt;
    }

    private void crossedLine() {
      thresholdsDue = thresholdsDue.equals(Instant.MAX) ? Instant.MAX : Instant.EPOCH;
    }

    void unsubscribe() {
      for (Notifications.Subscription next; (next = subscriptions.poll()) != null; ) {
        next.cancel();
      }
    }
  }
}

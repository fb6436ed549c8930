package org.stepfence.proctrack.supervise;

import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.stepfence.accounting.Counters;
import org.stepfence.accounting.Demand;
import org.stepfence.accounting.FirstKill;
import org.stepfence.accounting.KillRecord;
import org.stepfence.accounting.LimitRecord;
import org.stepfence.accounting.Outcome;
import org.stepfence.accounting.StepRecord;
import org.stepfence.api.LimitKind;
import org.stepfence.api.Size;
import org.stepfence.api.StepId;
import org.stepfence.proctrack.cgroup.Cgroups;
import org.stepfence.proctrack.config.Setting;
import org.stepfence.proctrack.config.Setting.OomPolicy;
import org.stepfence.proctrack.config.Setting.StallPolicy;
import org.stepfence.proctrack.job.Job;
import org.stepfence.proctrack.job.Step.FencedStep;
import org.stepfence.proctrack.kernel.Kernel;
import org.stepfence.proctrack.kernel.Threads;
import org.stepfence.proctrack.leftovers.Leftovers;
import org.stepfence.proctrack.plan.Plan;
import org.stepfence.proctrack.relay.JobRelay;
import org.stepfence.proctrack.relay.Message.Topic;
import org.stepfence.spi.StepEvent;
import org.stepfence.spi.TaskExits;

/**
 * One step under supervision, and all that follows a kill in it: telling, ending what must end with
 * it, and recording. Its queue and its hooks take turns at its monitor; the loop never waits for
 * it.
 */
final class SupervisedStep {
  private final Cgroups cgroups;
  private final InstantSource clock;
  private final FencedStep step;
  private final JobRelay relay;
  private final OomKills detector;
  private final KillExplainer explainer;
  private final KillRateLimiter rateLimiter = new KillRateLimiter();
  private final StepUpkeep upkeep;
  private final OomPolicy policy;
  private final boolean killsTasks;
  // Once a task is being ended, the kernel counts its other processes too; they are no culprits.
  private final Set<Path> ended = new HashSet<>();
  private long kills;
  private long gaveWay;
  private @Nullable FirstKill firstKill;
  private List<LimitRecord> killLimits = List.of();
  private boolean ranksSaved;

  private boolean markedOutOfMemory;
  private volatile boolean holdsKillsBack;
  private boolean closed;
  private final @Nullable EarlySignal signal;
  private final @Nullable EarlyWarning warning;
  private boolean warned;
  private boolean stalls;
  private boolean hasStalled;

  SupervisedStep(
      Leftovers leftovers,
      InstantSource clock,
      OomLog oomLog,
      ToLongFunction<Path> quotaSums,
      SupervisedJob job,
      FencedStep step,
      JobRelay relay) {
    this.cgroups = step.cgroups();
    this.clock = clock;
    this.step = step;
    this.relay = relay;
    this.detector = new OomKills(oomLog, step);
    this.explainer = new KillExplainer(leftovers, step);
    this.upkeep = new StepUpkeep(job, step, relay);
    boolean slurmEndsStep = cgroups.memory().killsTogether(step.stepCgroup());
    this.policy = step.plan().onOom().stricter(slurmEndsStep ? OomPolicy.STEP : OomPolicy.PROCESS);
    this.killsTasks = step.plan().killsTasks() || slurmEndsStep;
    this.kills = detector.total();
    this.ranksSaved = !step.shape().isHeterogeneous();
    Plan plan = step.plan();
    boolean hasTasks = !step.tasks().isEmpty();
    this.signal =
        hasTasks && plan.signal().isPresent()
            ? new EarlySignal(step, relay, plan.signal().get())
            : null;
    this.warning =
        hasTasks && plan.warnAtPercent().isPresent()
            ? new EarlyWarning(quotaSums, step, relay, plan.warnAtPercent().get())
            : null;
    this.stalls =
        step.outline().resumed() && step.job().has(Job.Mark.THRASHING, step.key().stepId());

    if (step.key().stepId() == StepId.Special.BATCH) {
      EarlySignal.listenForScript(step, relay);
    }
  }

  List<Path> polledFiles() {
    return upkeep.polledFiles();
  }

  List<Threshold> thresholds() {
    return Stream.concat(
            Stream.ofNullable(signal).map(EarlySignal::threshold),
            Stream.ofNullable(warning).map(EarlyWarning::threshold))
        .toList();
  }

  /** Gives the time until the next check; empty once there is none to make. */
  synchronized Optional<Duration> checkThresholds() {
    Optional<Duration> forSignal = closed || signal == null ? Optional.empty() : signal.check();
    Optional<Duration> forWarning =
        closed || warning == null || warned ? Optional.empty() : warning.check(this::hadKill);
    warned = forWarning.isEmpty();
    return Stream.concat(forSignal.stream(), forWarning.stream()).min(Duration::compareTo);
  }

  private boolean hadKill() {
    return kills > 0 || !detector.counted().isEmpty() || !detector.noted().isEmpty();
  }

  /** After a notification, which on v2 also comes when file cache is merely reclaimed. */
  synchronized void lookIfCounted() {
    if (!closed && !detector.isQuiet()) {
      look();
    }
  }

  /** Deals with the kills since the last look. */
  synchronized void look() {
    if (closed) {
      return;
    }
    lookForNotes();
    Map<Path, Long> counted =
        cgroups.notifiesOfEveryKill(step.stepCgroup()) && detector.isQuiet()
            ? Map.of()
            : detector.counted();
    if (!counted.isEmpty()) {
      // First of all, so that on v1 the task does as little as possible without its child.
      endTasks(counted.keySet());
      respond(detector.takeCounted(counted));
    }
  }

  // A note goes only after its response, which a JVM that takes the step over may have to finish.
  private void lookForNotes() {
    for (Kill.ByService kill : detector.noted()) {
      try {
        endTasks(Set.of(kill.cgroup()));
        respond(List.of(kill));
      } finally {
        detector.markTold(kill);
        detector.save();
      }
    }
  }

  boolean holdsKillsBack() {
    return holdsKillsBack;
  }

  /** Does what no notification announces: the service's notes, and the summary of a storm. */
  synchronized void catchUp() {
    if (!closed) {
      lookForNotes();
      tell(rateLimiter.summary(clock.instant()));
    }
  }

  private void respond(List<Kill> detected) {
    List<KillRecord> records = new ArrayList<>();
    Set<Path> leaves = new HashSet<>();
    for (Kill kill : detected) {
      if (!ended.contains(kill.cgroup())) {
        List<KillRecord> explained = explainer.explain(kill, upkeep.usage.latest(), policy);
        records.addAll(killsTasks ? explained.subList(0, 1) : explained);
        leaves.add(kill.cgroup());
      }
    }
    if (records.isEmpty()) {
      detector.save();
      return;
    }
    firstKill = kills == 0 ? FirstKill.of(records.get(0)) : firstKill;
    kills += records.size();
    gaveWay += records.stream().filter(kill -> kill.gaveWay() != null).count();
    Counters counters = new Counters();
    for (KillRecord kill : records) {
      tell(rateLimiter.tell(kill, clock.instant()));
      Optional<LimitRecord> limit = Optional.ofNullable(kill.limit());
      killLimits = LimitRecord.oneOfEachKind(killLimits, limit.stream().toList());
      step.host()
          .announce(
              new StepEvent.Kill(
                  1,
                  step.taskRanked(kill.rank()),
                  Optional.ofNullable(kill.process()),
                  limit.flatMap(LimitRecord::limitKind),
                  limit.map(hit -> new Size(hit.bytes()))));
      counters.add(Counters.KILLS + limit.map(LimitRecord::kind).orElse("unknown"), 1);
      if (kill.gaveWay() != null) {
        counters.add(hadLoan(kill) ? Counters.BORROWERS_KILLS : Counters.KILLS_WITHIN_SHARE, 1);
      }
    }
    step.job().mark(Job.Mark.HAD_KILL);
    try {
      endRest(leaves, records.get(0));
    } finally {
      detector.save();
      step.job().store().append(records);
      counters.flushTo(step.job().store()::count);
      explainer.blameLeftovers(records.get(0));
    }
  }

  private boolean hadLoan(KillRecord kill) {
    return step.plan().isSized()
        || explainer
            .givingWay(kill.limit(), kill.sharing())
            .filter(GivingWay::asBorrower)
            .isPresent();
  }

  private void tell(List<String> lines) {
    holdsKillsBack = rateLimiter.holdsBack();
    if (!lines.isEmpty()) {
      relay.tell(Topic.KILL, String.join("\n", lines));
    }
  }

  /**
   * Signals what is left in these cgroups, if the policy ends tasks, and says whether nothing was.
   */
  private boolean endTasks(Set<Path> leaves) {
    boolean empty = true;
    for (Path leaf : killsTasks ? leaves : Set.<Path>of()) {
      empty &= cgroups.kernel().signal(() -> processesOfTask(leaf), Kernel.SIGKILL).isEmpty();
    }
    return empty;
  }

  private Set<Long> processesOfTask(Path leaf) {
    Set<Long> pids = cgroups.processes(leaf);
    pids.remove(
        step.state().slurmstepd().pid()); // In Slurm's v1 tree it sits in the step's cgroup.
    return pids;
  }

  /** Asks for a retry if the user wants one and more memory would help, and says whether it did. */
  private boolean retries(Optional<LimitRecord> limit, boolean mustEnd) {
    if (step.plan().retrySizes().isEmpty()) {
      return false;
    }
    boolean helps = limit.flatMap(LimitRecord::limitKind).equals(Optional.of(LimitKind.JOB));
    if (helps) {
      relay.retry(mustEnd);
    } else if (step.job().mark(Job.Mark.TOLD_OF_NO_RETRY)) {
      relay.tell(
          Topic.KILL,
          step.where()
              + ": no retry with --fence-retry-mem, since "
              + limit
                  .map(hit -> "more memory for the job would not raise " + hit.name())
                  .orElse("the limit that was hit is unknown")
              + ".");
    }
    return helps;
  }

  private void noticeStall() {
    Optional<Demand.Thrashing> stall = upkeep.usage.stall();
    if (stall.isPresent() != stalls) {
      step.job().mark(Job.Mark.THRASHING, step.key().stepId(), !stalls);
    }
    stalls = stall.isPresent();
    // A script and its steps see the same stall, and one of them speaks for all.
    if (!stalls || hasStalled || step.tasks().isEmpty()) {
      return;
    }
    hasStalled = true;
    if (!step.job().mark(Job.Mark.TOLD_OF_STALL)) {
      return;
    }
    step.job().store().count(Map.of(Counters.STALLS, 1L));
    StallPolicy onStall = step.outline().setting(Setting.ON_STALL);
    // Page faults alone do not show that a job loses much time, which is too little to end it on.
    onStall =
        onStall == StallPolicy.JOB && !upkeep.usage.measuresWaiting() ? StallPolicy.WARN : onStall;
    LimitRecord limit = Objects.requireNonNull(stall.get().limit());
    Duration lost = Duration.ofMillis((long) (1000 * stall.get().seconds()));
    step.host().announce(new StepEvent.Stalled(lost, limit.limitKind(), new Size(limit.bytes())));
    if (onStall != StallPolicy.NONE) {
      relay.tell(
          Topic.KILL,
          step.where()
              + ": thrashing: "
              + stall.get().text()
              + ".\n  "
              + limit.advice()
              + (onStall == StallPolicy.JOB
                  ? "\n  The site ends such a job as out of memory (OnStall=job)."
                  : ""));
    }
    if (onStall == StallPolicy.JOB && !retries(Optional.of(limit), true)) {
      relay.endJob();
    }
  }

  /**
   * Asks for the requeue of a job that gave way, if the site wants that, and says whether it did.
   */
  private boolean requeues(KillRecord kill, boolean mustEnd) {
    Optional<GivingWay> how =
        explainer
            .givingWay(kill.limit(), kill.sharing())
            .filter(
                any -> step.plan().isSized() || step.outline().setting(Setting.REQUEUE_VICTIMS));
    how.ifPresent(
        way ->
            relay.giveWay(
                mustEnd, way.growth(step.plan()), way.toLeftovers() ? step.key().node() : ""));
    return how.isPresent();
  }

  private void endRest(Set<Path> leaves, KillRecord kill) {
    boolean mustEnd = policy == OomPolicy.JOB;
    boolean retries =
        requeues(kill, mustEnd) || retries(Optional.ofNullable(kill.limit()), mustEnd);
    if (policy == OomPolicy.TASK) {
      ended.addAll(leaves);
      Threads.until(Duration.ofSeconds(1), () -> endTasks(leaves));
      return;
    }
    if (policy == OomPolicy.JOB && !retries) {
      relay.endJob();
    } else if (policy == OomPolicy.STEP) {
      relay.killStep();
    }
    if (killsTasks) {
      ended.addAll(cgroups.memory().leaves(step.stepCgroup()));
      ended.add(step.stepCgroup());
      cgroups.tracker().killTasks(step.layout().tracked());
    }
  }

  /** The periodic work. Gives the time until the next. */
  synchronized Duration upkeep(StepUpkeep.Round round) {
    if (closed) {
      return Duration.ZERO;
    }
    if (!ranksSaved && !step.rankedState().ranks().equals(step.state().ranks())) {
      ranksSaved = true;
      detector.save();
    }
    Duration pause = upkeep.run(round);
    noticeStall();
    return pause;
  }

  /**
   * A step that has had a kill is out of memory, whatever its tasks' statuses. Slurm takes the
   * step's status from the first task that fails, so that one is marked, or else the last.
   */
  synchronized void taskEnded(TaskExits soFar) {
    upkeep.usage.taskEnded(soFar);
    if (!closed && !markedOutOfMemory && (soFar.first() || soFar.failed())) {
      lookForNotes();
      lookIfCounted();
      markOutOfMemory();
    }
  }

  private void markOutOfMemory() {
    if (kills > 0 && !markedOutOfMemory) {
      markedOutOfMemory = true;
      step.host().markOutOfMemory();
    }
  }

  /** Takes the last look, while output still reaches the user. */
  synchronized StepRecord finish() {
    look();
    closed = true;
    tell(rateLimiter.summary(Instant.MAX));
    markOutOfMemory();
    StepRecord record =
        upkeep.finish(
            kills,
            killLimits,
            wasSignalled(),
            signal == null ? Optional.empty() : signal.passedLimit());
    return record.with(
        Outcome.supervised(gaveWay, firstKill, signal == null ? null : signal.firedAt())
            .plus(Objects.requireNonNull(record.outcome())));
  }

  private boolean wasSignalled() {
    StepId id = step.key().stepId();
    if (id == StepId.Special.BATCH) {
      return step.job().has(Job.Mark.SIGNALLED_SCRIPT);
    }
    return id instanceof StepId.Numbered
        && step.plan().signal().filter(own -> !own.toScript()).isPresent()
        && step.job().has(Job.Mark.SIGNALLED, id);
  }

  synchronized void close() {
    closed = true;
    upkeep.usage.close();
  }
}

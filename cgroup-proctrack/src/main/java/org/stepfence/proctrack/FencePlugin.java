package org.stepfence.proctrack;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.stepfence.api.JobScript;
import org.stepfence.api.NodeFault;
import org.stepfence.api.Option;
import org.stepfence.api.Refusal;
import org.stepfence.api.Resume;
import org.stepfence.api.Size;
import org.stepfence.api.SpankPlugin;
import org.stepfence.api.StepHook;
import org.stepfence.api.StepId;
import org.stepfence.api.TaskInit;
import org.stepfence.api.WordOr;
import org.stepfence.proctrack.config.OomPolicy;
import org.stepfence.proctrack.config.RuleSet;
import org.stepfence.proctrack.config.TaskMemory;
import org.stepfence.proctrack.job.ElementName;
import org.stepfence.proctrack.job.ForwardSockets;
import org.stepfence.proctrack.job.JobRelay;
import org.stepfence.proctrack.kernel.KernelException;
import org.stepfence.proctrack.plan.MemorySignal;
import org.stepfence.proctrack.plan.Plan;
import org.stepfence.proctrack.plan.Request;
import org.stepfence.proctrack.report.JobSummary;
import org.stepfence.proctrack.report.StepRecord;
import org.stepfence.proctrack.report.WatchOnly;
import org.stepfence.proctrack.retry.Retries;
import org.stepfence.proctrack.retry.Retry;
import org.stepfence.proctrack.slurm.Accounting;
import org.stepfence.proctrack.state.Counters;
import org.stepfence.proctrack.state.JobFolder;
import org.stepfence.proctrack.step.Machine;
import org.stepfence.proctrack.step.SharedLimits;
import org.stepfence.proctrack.step.StepLaunch;
import org.stepfence.proctrack.step.StepOutline;
import org.stepfence.proctrack.step.StepTeardown;
import org.stepfence.proctrack.step.SweepTimer;
import org.stepfence.proctrack.step.Sweeper;
import org.stepfence.proctrack.step.WatchOnlyClaim;
import org.stepfence.proctrack.summary.StepSummary;
import org.stepfence.proctrack.supervise.EarlySignal;
import org.stepfence.proctrack.supervise.SupervisedStep;
import org.stepfence.proctrack.supervise.Supervisor;
import org.stepfence.proctrack.supervise.WatchedStep;
import org.stepfence.spi.BuiltInPlugin;
import org.stepfence.spi.StepHost;
import org.stepfence.spi.TaskExits;

/** The hooks of the built-in plugin, for one step or epilog. */
@SpankPlugin(name = "fence")
public final class FencePlugin implements BuiltInPlugin {
  /** The options of srun, sbatch and salloc. */
  public record Options(
      @Option(
              name = "fence-task-mem",
              label = "SIZE[,SIZE...]|share|none",
              words = {"share", "none"},
              min = 1 << 20,
              help =
                  "Memory limit for each task with its children: by rank, the last size repeating; share divides the step's limit")
          Optional<WordOr<List<Size>>> taskMemory,
      @Option(
              name = "fence-min-task-mem",
              label = "SIZE",
              min = 1 << 20,
              help = "Fail the step at once unless its limits leave each task this much memory")
          Optional<Size> minTaskMemory,
      @Option(name = "fence-oom", help = "What ends when the kernel kills a process for memory")
          Optional<OomPolicy> onOom,
      @Option(
              name = "fence-report",
              help = "Print a memory report with advice when the job, or this srun, ends")
          Optional<Boolean> report,
      @Option(
              name = "fence-signal",
              label = "[B:]SIGNAL@PERCENT%",
              pattern = MemorySignal.PATTERN,
              expected = MemorySignal.EXPECTED,
              help =
                  "Signal the step, or with B: the batch script, once when its memory passes this share of its limit")
          Optional<String> signal,
      @Option(
              name = "fence-retry-mem",
              min = 1 << 20,
              help =
                  "For sbatch: when the job runs out of its memory, requeue it with the next larger size")
          Optional<List<Size>> retryMemory) {

    Request request() {
      return new Request(
          taskMemory.isPresent() ? Optional.of(taskMemory(taskMemory.get())) : Optional.empty(),
          minTaskMemory,
          onOom,
          report,
          signal.isPresent() ? Optional.of(MemorySignal.parse(signal.get())) : Optional.empty(),
          retryMemory.orElse(List.of()));
    }

    private static TaskMemory taskMemory(WordOr<List<Size>> given) {
      return given instanceof WordOr.Value<List<Size>> sizes
          ? new TaskMemory.ByRank(sizes.value())
          : TaskMemory.parse(((WordOr.Word<List<Size>>) given).word());
    }
  }

  private final Machine machine;
  private final Supervisor supervisor;
  private final ForwardSockets sockets;
  private final SweepTimer sweeps;
  private final Accounting accounting;
  private final Retries retries;
  private final RuleSet rules;
  private final StepHost host;
  private final Counters counters = new Counters();
  private Optional<Plan> plan = Optional.empty();
  private @Nullable StepOutline requesting;
  private @Nullable JobRelay relay;
  private @Nullable WatchOnlyClaim claim;
  private volatile @Nullable StepTeardown teardown;
  private volatile @Nullable SupervisedStep supervised;
  private volatile @Nullable Retry retry;
  private @Nullable WatchedStep watched;
  private @Nullable Supplier<StepRecord> unmeasured;
  private @Nullable StepSummary summary;
  private @Nullable StatusStep status;
  private @Nullable StepRecord record;
  private @Nullable JobSummary gathered;
  private @Nullable TaskExits exits;
  private boolean summedUp;

  FencePlugin(
      Machine machine,
      Supervisor supervisor,
      ForwardSockets sockets,
      SweepTimer sweeps,
      Accounting accounting,
      Retries retries,
      RuleSet rules,
      StepHost host) {
    this.sockets = sockets;
    this.sweeps = sweeps;
    this.accounting = accounting;
    this.retries = retries;
    this.machine = machine;
    this.supervisor = supervisor;
    this.rules = rules;
    this.host = host;
  }

  @Override
  public void tasksForked(StepHook hook) {
    start(hook);
  }

  @Override
  public void externPostFork(StepHook hook) {
    start(hook);
  }

  private void start(StepHook hook) {
    counters.add(Counters.STEPS, 1);
    takeOn(hook, false);
  }

  @Override
  public void resume(Resume hook) {
    takeOn(hook, true);
  }

  private void takeOn(StepHook hook, boolean resumes) {
    StepLaunch launch =
        new StepLaunch(machine, rules, host, hook, () -> hook.options(Options.class).request());
    try {
      if (resumes) {
        launch.resume();
      } else {
        launch.start();
      }
    } finally {
      plan = launch.plan();
      requesting = launch.outline().orElse(null);
      teardown =
          launch.fenced().isEmpty()
              ? null
              : new StepTeardown(machine, host, launch.fenced().get().state());
    }
    // A refusal is settled by now. What is left fails only a step that has, or may need, a fence.
    try {
      follow(launch, hook, resumes);
    } catch (Refusal | NodeFault | KernelException e) {
      if (launch.fenced().isPresent() || launch.restsOnClaim()) {
        throw e;
      }
      host.log("Enforce=no: cannot measure the step: " + e.getMessage());
    }
  }

  private void follow(StepLaunch launch, StepHook hook, boolean resumes) {
    relay =
        new JobRelay(
            launch.relayed(), machine.store(), host, hook.running(), this::endScript, this::retry);
    status = StatusStep.askedOf(machine, launch.relayed(), host).orElse(null);
    if (launch.outline().isPresent() && status == null) {
      summary =
          new StepSummary(machine.store(), launch.outline().get(), host, hook.running(), relay);
      summary.begin();
    }
    if (launch.fenced().isPresent()
        && hook.step().id() == StepId.Special.BATCH
        && !plan.orElseThrow().retrySizes().isEmpty()) {
      retry = retries.of(launch.outline().orElseThrow(), hook, host);
      retry.begin(relay, resumes);
    }
    relay.listen(sockets, receiver(launch));
    String wouldRefuse = launch.wouldRefuse().orElse(null);
    if (launch.fenced().isPresent()) {
      host.publish(launch.fenced().get());
      supervised = supervisor.add(launch.fenced().get(), host, relay);
    } else if (launch.watched().isPresent()) {
      watched = supervisor.watch(launch.watched().get(), wouldRefuse);
    } else if (launch.restsOnClaim()) {
      claim = new WatchOnlyClaim(rules, hook, host);
      claim.startChecking();
    } else if (summary != null && (wouldRefuse != null || summary.needsRecord())) {
      unmeasured = () -> launch.outline().orElseThrow().unmeasured(wouldRefuse);
    }
    if (status != null) {
      status.start();
    }
  }

  private Optional<Consumer<String>> receiver(StepLaunch launch) {
    Optional<Consumer<String>> figures = summary == null ? Optional.empty() : summary.receiver();
    if (launch.fenced().isEmpty() || !EarlySignal.listens(launch.fenced().get())) {
      return figures;
    }
    return Optional.of(
        text -> {
          SupervisedStep step = supervised;
          if (step == null || !step.receive(text)) {
            figures.ifPresent(receiver -> receiver.accept(text));
          }
        });
  }

  private JobRelay.RetryOutcome retry(String cause, boolean mustEnd) {
    Retry asked = retry;
    return asked == null ? JobRelay.RetryOutcome.NOT_ASKED : asked.takeTurn(cause, mustEnd);
  }

  private void endScript() {
    StepTeardown fenced = teardown;
    if (fenced != null) {
      fenced.endScript();
    }
  }

  @Override
  public void taskInit(TaskInit hook) {
    ElementName.export(hook);
    if (summary != null) {
      summary.export(hook.environment());
    }
    if (plan.isPresent()) {
      TaskVariables.set(hook.environment(), plan.get(), hook.task());
      if (supervised != null) {
        TaskVariables.lowerRssLimit(hook, plan.get(), machine.proc());
      }
    }
  }

  @Override
  public void taskEnded(TaskExits soFar) {
    exits = soFar;
    if (supervised != null) {
      supervised.taskEnded(soFar.first(), soFar.failed());
    }
  }

  @Override
  public void lastTaskExit(StepHook hook) {
    try {
      finishSupervising();
    } finally {
      if (teardown != null) {
        teardown.awaitLaunchers(host.timeLeft().dividedBy(2));
        teardown.endStrays();
        teardown.readSharedMemory();
      }
      if (relay != null) {
        if (retry != null) {
          retry.awaitStory(host.timeLeft().dividedBy(4));
          // Another node's kill may have ended the script before its request was read.
          relay.takeWhatHasCome(host.timeLeft().dividedBy(4));
        }
        relay.await(host.timeLeft().dividedBy(2));
        if (relay.endsScript()) {
          host.markOutOfMemory();
        }
      }
    }
    sumUp();
  }

  // A summary that fails must not keep the step from being cleaned up.
  private void sumUp() {
    StepOutline ended = requesting;
    requesting = null;
    try {
      if (ended != null) {
        ended.withdrawRequest(machine.store().locks());
      }
      if (summary != null && record != null && !summedUp) {
        summedUp = true;
        record = summary.conclude(record, exits);
        gathered = summary.finish(record).orElse(null);
      }
    } catch (RuntimeException e) {
      host.log("cannot sum up the step: " + e);
    }
  }

  private void finishSupervising() {
    SupervisedStep ending = supervised;
    supervised = null;
    if (ending != null) {
      try {
        record = ending.finish();
      } finally {
        supervisor.remove(ending);
      }
    } else if (watched != null) {
      supervisor.remove(watched);
      record = record == null ? watched.finish() : record;
    } else if (unmeasured != null && record == null) {
      record = unmeasured.get();
    }
    if (status != null) {
      status.stop();
    }
  }

  @Override
  public void sumUpEarly() {
    finishSupervising();
    sumUp();
  }

  @Override
  public void exit(StepHook hook) {
    try {
      sumUpEarly();
    } finally {
      if (claim != null) {
        claim.stopChecking();
      }
      if (relay != null) {
        relay.close(host.timeLeft().dividedBy(4));
      }
      if (retry != null) {
        retry.handOver();
      }
      Optional<Size> left = teardown == null ? Optional.empty() : teardown.noteSharedMemory();
      if (record != null && isWorthKeeping(record)) {
        machine
            .records()
            .append(
                List.of(
                    record.with(
                        left.isPresent() ? Long.valueOf(left.get().bytes()) : null, gathered)));
      }
      if (teardown != null) {
        teardown.restoreJob(plan.orElseThrow());
        teardown.removeCgroups();
      }
    }
    leaveJob(hook);
    // A requeued job's record is already that of its next run.
    if (summary != null && (retry == null || !retry.mayRunAgain())) {
      summary.comment(accounting);
    }
  }

  private boolean isWorthKeeping(StepRecord ended) {
    WatchOnly watchOnly = ended.watchOnly();
    return (status == null || ended.hadKill())
        && (ended.isMeasured() || (watchOnly != null && watchOnly.wouldRefuse() != null));
  }

  // No epilog tells us that a job is over, but the end of its batch or extern step does.
  private void leaveJob(StepHook hook) {
    JobFolder job = machine.store().job(hook.nodeName(), hook.job().id());
    if (teardown == null) {
      job.removeUnfenced(hook.step().slurmstepdPid(), machine.proc());
    }
    Sweeper sweeper = new Sweeper(machine, rules);
    sweeper.markForRemoval(job);
    StepId step = hook.step().id();
    boolean over = step == StepId.Special.BATCH || step == StepId.Special.EXTERN;
    if (over) {
      job.mark(JobFolder.Mark.OVER);
    }
    // The extern step ends last. A job's other steps may be unable to see that it still runs.
    if (step == StepId.Special.EXTERN
        || ((over || job.has(JobFolder.Mark.OVER)) && job.step(StepId.Special.EXTERN).isEmpty())) {
      clear(job);
    } else if (teardown != null) {
      SharedLimits.liftIfIdle(machine);
    }
    askForSweep(sweeper);
  }

  private void askForSweep(Sweeper sweeper) {
    if (host.isService()) {
      if (sweeper.awaitsRemoval()) {
        sweeps.wake();
      }
    } else if (sweeper.awaitsRemoval()) {
      machine.store().leftovers().askForRemoval();
    } else {
      boolean due = sweeper.removes() && !machine.store().leftovers().due().isEmpty();
      machine.store().askForSweepEvery(due ? Duration.ofMinutes(1) : SweepTimer.IDLE_JOBS_PERIOD);
    }
  }

  /** The shim sends this only where a site's plugin has the hook too. */
  @Override
  public void jobEpilog(JobScript hook) {
    clear(machine.store().job(hook.nodeName(), hook.jobId()));
  }

  private void clear(JobFolder job) {
    new Sweeper(machine, rules).clear(job, false).log();
  }

  @Override
  public void hookTimed(String hook, long nanos) {
    counters.hookTook(hook, nanos);
    if (hook.equals("exit")) {
      counters.flushTo(machine.store());
    }
  }

  @Override
  public void refused() {
    counters.add(Counters.REFUSALS, 1);
  }

  @Override
  public void abandoned() {
    if (supervised != null) {
      supervisor.remove(supervised);
    }
    if (watched != null) {
      supervisor.remove(watched);
    }
    if (status != null) {
      status.stop();
    }
    if (relay != null) {
      relay.abandon();
    }
    if (retry != null) {
      retry.abandon();
    }
    if (claim != null) {
      claim.stopChecking();
    }
    if (teardown != null) {
      sweeps.wake();
    }
  }
}

package org.stepfence.proctrack;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.stepfence.accounting.Counters;
import org.stepfence.accounting.StepRecord;
import org.stepfence.accounting.WatchOnly;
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
import org.stepfence.proctrack.config.Setting.OomPolicy;
import org.stepfence.proctrack.config.Setting.TaskMemory;
import org.stepfence.proctrack.job.Job;
import org.stepfence.proctrack.job.Step;
import org.stepfence.proctrack.job.Step.FencedStep;
import org.stepfence.proctrack.job.StepShape;
import org.stepfence.proctrack.job.Watch;
import org.stepfence.proctrack.kernel.KernelException;
import org.stepfence.proctrack.launch.StepLaunch;
import org.stepfence.proctrack.launch.StepTeardown;
import org.stepfence.proctrack.launch.SweepTimer;
import org.stepfence.proctrack.launch.Sweeper;
import org.stepfence.proctrack.plan.Request;
import org.stepfence.proctrack.plan.Request.MemorySignal;
import org.stepfence.proctrack.query.AllJobs;
import org.stepfence.proctrack.relay.JobRelay;
import org.stepfence.proctrack.retry.Retry;
import org.stepfence.proctrack.summary.StepSummary;
import org.stepfence.proctrack.supervise.Supervisor;
import org.stepfence.spi.BuiltInPlugin;
import org.stepfence.spi.StepHost;
import org.stepfence.spi.TaskExits;

/** The hooks of the built-in plugin, for one step. */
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
      @Option(name = "fence-oom", help = "What ends when a process is killed for memory")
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
          taskMemory.map(Options::byRank),
          minTaskMemory,
          onOom,
          report,
          signal.map(MemorySignal::parse),
          retryMemory.orElse(List.of()));
    }

    private static TaskMemory byRank(WordOr<List<Size>> given) {
      return given instanceof WordOr.Value<List<Size>> sizes
          ? new TaskMemory.ByRank(sizes.value())
          : TaskMemory.parse(((WordOr.Word<List<Size>>) given).word());
    }
  }

  private final Node node;
  private final Supervisor supervisor;
  private final SweepTimer sweeps;
  private final Sweeper sweeper;
  private final StepHost host;
  private final Counters counters = new Counters();

  private volatile Step step = new Step.Unplanned();

  // What follows a step once it is launched.
  private final List<Watch> watches = new ArrayList<>();
  private Optional<JobRelay> relay = Optional.empty();
  private Optional<Retry> retry = Optional.empty();
  private Optional<StepSummary> summary = Optional.empty();
  private boolean isStatusStep;

  // What its end has shown so far.
  private @Nullable TaskExits exits;
  private Optional<StepRecord> record = Optional.empty();
  private Optional<Size> sharedMemory = Optional.empty();
  private boolean summedUp;

  FencePlugin(Node node, Supervisor supervisor, SweepTimer sweeps, Sweeper sweeper, StepHost host) {

    this.node = node;
    this.supervisor = supervisor;
    this.sweeps = sweeps;
    this.sweeper = sweeper;
    this.host = host;
  }

  @Override
  public void tasksForked(StepHook hook) {
    takeOn(hook, false);
  }

  @Override
  public void externPostFork(StepHook hook) {
    takeOn(hook, false);
  }

  @Override
  public void resume(Resume hook) {
    takeOn(hook, true);
  }

  private void takeOn(StepHook hook, boolean resumes) {
    StepLaunch launch =
        new StepLaunch(
            sweeper, node.memory, host, hook, () -> hook.options(Options.class).request());
    try {
      if (resumes) {
        launch.resume();
      } else {
        counters.add(Counters.STEPS, 1);
        launch.start();
      }
    } finally {
      step = launch.step();
    }
    // A refusal is settled by now. What is left fails only a step that has, or may need, a fence.
    try {
      follow(launch, hook, resumes);
    } catch (Refusal | NodeFault | KernelException e) {
      if (step instanceof FencedStep || step instanceof Step.Claimed) {
        throw e;
      }
      host.log("Enforce=no: cannot measure the step: " + e.getMessage());
    }
  }

  private void follow(StepLaunch launch, StepHook hook, boolean resumes) {
    JobRelay toJob =
        new JobRelay(
            launch.key(), launch.shape(), node.store, host, hook.running(), this::endScript);
    relay = Optional.of(toJob);
    if (step instanceof FencedStep fenced && hook.step().id() == StepId.Special.BATCH) {
      retry = Optional.of(node.retries.of(fenced.outline(), hook));
      retry.get().begin(toJob, fenced.tasks().get(0).pid(), resumes);
    }
    isStatusStep = AllJobs.isStatusStep(launch.shape());
    if (step.planned().isPresent() && !isStatusStep) {
      summary = Optional.of(new StepSummary(step.planned().get(), hook.running(), toJob));
      summary.get().begin();
    }
    toJob.listen();
    if (step instanceof FencedStep fenced) {
      host.publish(fenced);
      watches.add(supervisor.add(fenced, toJob));
    } else if (step instanceof Step.Watched watched) {
      watches.add(supervisor.watch(watched.asIfFenced()));
    } else if (step instanceof Step.Claimed) {
      watches.add(launch.checkClaim());
    }
    if (isStatusStep) {
      watches.add(node.jobs().answer(launch.key(), launch.shape(), host));
    }
  }

  private StepTeardown teardown(FencedStep fenced) {
    return new StepTeardown(fenced.job(), fenced.cgroups(), fenced.state());
  }

  private void endScript() {
    if (step instanceof FencedStep fenced) {
      teardown(fenced).endScript();
    }
  }

  @Override
  public void taskInit(TaskInit hook) {
    StepShape.of(hook, host.slurm()).export(hook.environment());
    summary.ifPresent(it -> it.export(hook.environment()));
    step.export(hook);
  }

  @Override
  public void taskEnded(TaskExits soFar) {
    exits = soFar;
    watches.forEach(watch -> watch.taskEnded(soFar));
  }

  @Override
  public void lastTaskExit(StepHook hook) {
    try {
      finishWatching();
    } finally {
      if (step instanceof FencedStep fenced) {
        teardown(fenced).awaitLaunchers(host.timeLeft().dividedBy(2));
        teardown(fenced).endStrays(host);
        // Slurm may remove the job's cgroup between the last task's exit and the step's.
        sharedMemory =
            fenced.memory().own() ? Optional.empty() : node.leftovers.charged(fenced.jobCgroup());
      }
      relay.ifPresent(this::awaitRequests);
    }
    sumUp();
  }

  private void awaitRequests(JobRelay toJob) {
    if (retry.isPresent()) {
      retry.get().awaitStory(host.timeLeft().dividedBy(4));
      // Another node's kill may have ended the script before its request was read.
      toJob.takeWhatHasCome(host.timeLeft().dividedBy(4));
      toJob.await(host.timeLeft().dividedBy(4));
      retry.get().scriptEnded(toJob, exits);
    }
    toJob.await(host.timeLeft().dividedBy(2));
    if (toJob.endsScript()) {
      host.markOutOfMemory();
    }
  }

  private void finishWatching() {
    while (!watches.isEmpty()) {
      Watch watch = watches.remove(0);
      try {
        record = watch.lastLook().or(() -> record);
      } finally {
        watch.stop();
      }
    }
    if (step instanceof Step.Unmeasured unmeasured
        && record.isEmpty()
        && summary.isPresent()
        && (summary.get().needsRecord()
            || unmeasured.outline().plan().unmetMinimum().isPresent())) {
      record = Optional.of(unmeasured.outline().unmeasured());
    }
  }

  // A summary that fails must not keep the step from being cleaned up.
  private void sumUp() {
    if (summedUp || step.planned().isEmpty()) {
      return;
    }
    summedUp = true;
    try {
      step.planned().get().withdrawRequest();
      summary.ifPresent(it -> record = record.map(figures -> it.conclude(figures, exits)));
    } catch (RuntimeException e) {
      host.log("cannot sum up the step: " + e);
    }
  }

  @Override
  public void sumUpEarly() {
    finishWatching();
    sumUp();
  }

  @Override
  public void exit(StepHook hook) {
    Job job = node.store.job(hook.nodeName(), hook.job().id());
    try {
      sumUpEarly();
    } finally {
      relay.ifPresent(it -> it.close(host.timeLeft().dividedBy(4)));
      retry.ifPresent(Retry::handOver);
      if (step instanceof FencedStep fenced) {
        keepRecord(node.leftovers.stepEnded(fenced.state(), sharedMemory));
        teardown(fenced).restoreJob(fenced.plan());
        teardown(fenced).removeCgroups();
      } else {
        keepRecord(Optional.empty());
        job.removeStep(hook.step().id(), false);
      }
    }
    sweeper.stepEnded(job, hook.step().id());
    if (!host.isService()) {
      sweeper.askForSweep();
    } else if (sweeper.awaitsRemoval()) {
      sweeps.wake();
    }
    if (summary.isPresent()) {
      summary.get().comment(node.comments);
    }
  }

  private void keepRecord(Optional<Size> left) {
    record
        .filter(this::isWorthKeeping)
        .map(kept -> kept.with(left.map(Size::bytes).orElse(null), kept.summary()))
        .ifPresent(kept -> node.store.append(List.of(kept)));
  }

  private boolean isWorthKeeping(StepRecord ended) {
    WatchOnly watchOnly = ended.watchOnly();
    return (!isStatusStep || ended.hadKill())
        && (ended.isMeasured() || (watchOnly != null && watchOnly.wouldRefuse() != null));
  }

  @Override
  public void hookTimed(String hook, long nanos) {
    counters.hookTook(hook, nanos);
    if (hook.equals("exit")) {
      counters.flushTo(node.store::count);
    }
  }

  @Override
  public void refused() {
    counters.add(Counters.REFUSALS, 1);
  }

  @Override
  public void abandoned() {
    watches.forEach(Watch::stop);
    relay.ifPresent(JobRelay::abandon);
    retry.ifPresent(Retry::abandon);
    if (step instanceof FencedStep) {
      sweeps.wake();
    }
  }
}

package org.stepfence.proctrack;

import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.stepfence.api.NodeFault;
import org.stepfence.api.Refusal;
import org.stepfence.api.StepHook;
import org.stepfence.api.Task;
import org.stepfence.proctrack.cgroup.Cgroups;
import org.stepfence.proctrack.kernel.KernelException;
import org.stepfence.proctrack.node.Machine;
import org.stepfence.proctrack.node.SharedLimits;
import org.stepfence.proctrack.plan.Allocation;
import org.stepfence.proctrack.plan.Ground;
import org.stepfence.proctrack.plan.Notices;
import org.stepfence.proctrack.plan.Plan;
import org.stepfence.proctrack.plan.Planner;
import org.stepfence.proctrack.report.StepRecord;
import org.stepfence.proctrack.rules.Rules;
import org.stepfence.proctrack.state.JobFolder;
import org.stepfence.proctrack.state.JobState;
import org.stepfence.proctrack.state.Locks;
import org.stepfence.proctrack.state.StepState;
import org.stepfence.proctrack.tree.Fencer;
import org.stepfence.proctrack.tree.Layout;
import org.stepfence.proctrack.tree.Locator;
import org.stepfence.proctrack.tree.StepKey;
import org.stepfence.proctrack.watch.Audience;
import org.stepfence.proctrack.watch.FencedStep;
import org.stepfence.proctrack.watch.StepWatch;
import org.stepfence.proctrack.watch.Watcher;
import org.stepfence.spi.StepHost;

/** One step on this node: rules, plan, fence and watch at its start; clean-up at its end. */
final class Launch {
  private static final Logger LOG = LoggerFactory.getLogger(Launch.class);
  private static final Duration END_DEADLINE = Duration.ofSeconds(5);

  private final Machine machine;
  private final Watcher watcher;
  private final Rules rules;
  private final StepHost host;
  private @Nullable Plan plan;
  private @Nullable FencedStep fenced;
  private @Nullable StepWatch watch;
  private @Nullable StepRecord record;

  Launch(Machine machine, Watcher watcher, Rules rules, StepHost host) {
    this.machine = machine;
    this.watcher = watcher;
    this.rules = rules;
    this.host = host;
  }

  Optional<Plan> plan() {
    return Optional.ofNullable(plan);
  }

  void start(StepHook hook) {
    JobFolder folder = folder(hook);
    boolean enforce = true;
    try (Locks.Held held = machine.store().locks().job(folder.id())) {
      Optional<JobState> known = folder.state();
      enforce = known.isPresent() || rules.mayEnforceOn(hook.nodeName());
      JobState job = known.isPresent() ? known.get() : admit(hook);
      enforce = job.rules().enforce();
      if (known.isEmpty()) {
        folder.save(job);
      }
      if (!enforce) {
        decideOnly(hook, job);
        return;
      }
      createStep(hook, job, folder, known.isEmpty());
    } catch (Refusal | NodeFault | KernelException e) {
      if (enforce) {
        throw jobsFault(e);
      }
      host.log("Enforce=no: step " + key(hook) + " would have been refused: " + e.getMessage());
      return;
    }
    try {
      fence(hook, Objects.requireNonNull(fenced));
    } catch (KernelException e) {
      throw jobsFault(e);
    }
  }

  // A user can bring about a refused write, say by filling the job's memory, so it must not drain.
  private static RuntimeException jobsFault(RuntimeException e) {
    return e instanceof KernelException
        ? new Refusal(
            "cannot fence the step: " + e.getMessage() + ". If it happens again, tell your admins.",
            e)
        : e;
  }

  private JobState admit(StepHook hook) {
    return new JobState(
        hook.job().uid(), Instant.now(), rules.forJob(new JobSubject(hook.nodeName(), hook.job())));
  }

  private void decideOnly(StepHook hook, JobState job) {
    plan = plan(hook, job, Ground.ownTree(machine.proc().ram()));
    host.log("Enforce=no: step " + key(hook) + " would get: " + plan.summary());
    requirePromise(plan);
  }

  /** Under the job's lock, so that no sweep comes between the step's state and its cgroups. */
  private void createStep(StepHook hook, JobState job, JobFolder folder, boolean firstStep) {
    Cgroups cgroups = machine.cgroups();
    Layout layout =
        new Locator(cgroups, key(hook), hook.step().slurmstepdPid(), hook.tasks())
            .locate(job.rules());
    Plan planned = plan(hook, job, Fencer.survey(cgroups, layout, machine.proc().ram()));
    StepState state =
        StepState.of(
            key(hook), hook.step().slurmstepdPid(), machine.proc(), ranks(hook), layout, planned);
    clearEarlierRun(folder, layout, key(hook));
    folder.save(state);
    adopt(hook, job, state, planned);
    try (Locks.Held held = machine.store().locks().tree()) {
      new Fencer(cgroups, layout, planned).createStep();
      SharedLimits shared = new SharedLimits(machine, layout.memory(), planned);
      if (firstStep) {
        setOrForget(shared, folder);
      } else {
        shared.restore();
      }
    }
    if (firstStep
        && planned.user().isPresent()
        && layout.memory().user().isEmpty()
        && !host.isService()) {
      host.log(
          "job "
              + folder.id()
              + ": without the node service only the cap per job holds of UserMemoryQuota in Slurm's v2 tree; start stepfence.service");
    }
  }

  // A job that was refused its shared limits must meet them again at its next step.
  private static void setOrForget(SharedLimits shared, JobFolder folder) {
    try {
      shared.set();
    } catch (RuntimeException e) {
      folder.removeState();
      throw e;
    }
  }

  // A requeued job keeps its ids, and its first run may have died without an epilog.
  private void clearEarlierRun(JobFolder folder, Layout layout, StepKey key) {
    Optional<StepState> earlier = folder.step(key.stepId());
    if (earlier.isPresent() && !earlier.get().isLive(machine.proc()) && layout.tracked().own()) {
      machine.tracker().end(layout.tracked().step(), END_DEADLINE);
      machine.tracker().removeStep(layout, END_DEADLINE);
      prune(layout);
    }
  }

  private void fence(StepHook hook, FencedStep step) {
    new Fencer(machine.cgroups(), step.layout(), step.plan()).fence(hook.tasks());
    requirePromise(step.plan());
    Optional<String> capped = Notices.capped(hook.job().memory(), step.plan(), hook.nodeName());
    if (capped.isPresent()
        && step.nodeId() == 0
        && !hook.tasks().isEmpty()
        && step.job().mark(JobFolder.Mark.TOLD_OF_CAP)) {
      hook.tell(capped.get());
    }
    LOG.debug("step {} is fenced in {}", step.key(), step.stepCgroup());
    startWatch(hook, step);
  }

  private static void requirePromise(Plan plan) {
    Optional<String> broken = Notices.brokenPromise(plan);
    if (broken.isPresent()) {
      throw new Refusal(broken.get());
    }
  }

  void resume(StepHook hook) {
    JobFolder folder = folder(hook);
    Optional<StepState> state = folder.step(hook.step().id());
    JobState job = folder.state().orElseGet(() -> admit(hook));
    if (state.isEmpty() && !job.rules().enforce()) {
      return;
    }
    Cgroups cgroups = machine.cgroups();
    Layout layout =
        state.isPresent()
            ? state.get().layout()
            : new Locator(cgroups, key(hook), hook.step().slurmstepdPid(), hook.tasks())
                .locate(job.rules());
    Plan planned = plan(hook, job, Fencer.survey(cgroups, layout, machine.proc().ram()));
    if (state.isEmpty()) {
      state =
          Optional.of(
              StepState.of(
                  key(hook),
                  hook.step().slurmstepdPid(),
                  machine.proc(),
                  ranks(hook),
                  layout,
                  planned));
      folder.save(state.get());
    }
    startWatch(hook, adopt(hook, job, state.get(), planned));
  }

  private FencedStep adopt(StepHook hook, JobState job, StepState state, Plan planned) {
    plan = planned;
    fenced =
        new FencedStep(
            state,
            folder(hook),
            job.firstSeen(),
            planned,
            hook.tasks(),
            hook.step().nodeId(),
            hook.step().nodeCount());
    return fenced;
  }

  private void startWatch(StepHook hook, FencedStep step) {
    host.publish(step);
    watch = watcher.watch(step, new Audience(hook.running(), host));
  }

  /**
   * The last look, and the end of whatever the tasks left behind, which may hold the step's output
   * open.
   */
  void tasksEnded() {
    StepWatch watching = watch;
    watch = null;
    try {
      if (watching != null) {
        record = watcher.finish(watching);
      }
    } finally {
      if (fenced != null && fenced.layout().tracked().own()) {
        endLeftovers(fenced);
      }
    }
  }

  private void endLeftovers(FencedStep step) {
    Path tracked = step.layout().tracked().step();
    int left = machine.cgroups().processes(tracked).size();
    if (left > 0) {
      host.log("step " + step.key() + ": ending the processes that it left behind (" + left + ")");
      machine.tracker().end(tracked, END_DEADLINE);
    }
  }

  void end() {
    try {
      tasksEnded();
    } finally {
      if (fenced != null) {
        remove(fenced);
      }
      if (record != null) {
        machine.records().append(List.of(record));
      }
    }
  }

  private void remove(FencedStep step) {
    if (machine.tracker().removeStep(step.layout(), END_DEADLINE)) {
      prune(step.layout());
      step.job().removeStep(step.key().stepId());
    } else {
      LOG.warn(
          "step {} holds a process that will not die; its cgroups stay until a sweep can remove them",
          step.key());
    }
    try {
      if (!step.layout().memory().own()) {
        new Fencer(machine.cgroups(), step.layout(), step.plan()).holdJob();
      }
    } catch (KernelException e) {
      LOG.debug("Slurm has removed the job's cgroup, or its other steps will restore the limit", e);
    }
  }

  private void prune(Layout layout) {
    try (Locks.Held held = machine.store().locks().tree()) {
      machine.tracker().prune(layout);
    }
  }

  void abandon() {
    if (watch != null) {
      watcher.drop(watch);
    }
  }

  private static Plan plan(StepHook hook, JobState job, Ground ground) {
    Allocation allocation =
        new Allocation(
            hook.job().memory(),
            hook.job().cores(),
            hook.step().id(),
            hook.step().memory(),
            hook.step().cores(),
            ranks(hook));
    return Planner.plan(
        allocation, job.rules(), hook.options(FencePlugin.Options.class).request(), ground);
  }

  private static List<Integer> ranks(StepHook hook) {
    List<Integer> ranks = new ArrayList<>();
    for (Task task : hook.tasks()) {
      ranks.add(task.globalId());
    }
    return ranks;
  }

  private JobFolder folder(StepHook hook) {
    return machine.store().job(hook.nodeName(), hook.job().id());
  }

  private static StepKey key(StepHook hook) {
    return new StepKey(hook.nodeName(), hook.job().uid(), hook.job().id(), hook.step().id());
  }
}

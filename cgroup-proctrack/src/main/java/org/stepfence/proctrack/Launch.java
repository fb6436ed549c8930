package org.stepfence.proctrack;

import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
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
import org.stepfence.proctrack.rules.Rules;
import org.stepfence.proctrack.state.JobFolder;
import org.stepfence.proctrack.state.JobState;
import org.stepfence.proctrack.state.Locks;
import org.stepfence.proctrack.state.StepState;
import org.stepfence.proctrack.tree.Branch;
import org.stepfence.proctrack.tree.Fencer;
import org.stepfence.proctrack.tree.Layout;
import org.stepfence.proctrack.tree.Locator;
import org.stepfence.proctrack.tree.StepKey;
import org.stepfence.proctrack.watch.FencedStep;
import org.stepfence.spi.StepHost;

/** The start of one step on this node: its rules, its plan, and its fence. */
final class Launch {
  private static final Logger LOG = LoggerFactory.getLogger(Launch.class);

  private final Machine machine;
  private final Rules rules;
  private final StepHost host;
  private final StepHook hook;
  private final StepKey key;
  private final JobFolder folder;
  private @Nullable JobState job;
  private @Nullable Plan plan;
  private @Nullable FencedStep fenced;

  Launch(Machine machine, Rules rules, StepHost host, StepHook hook) {
    this.machine = machine;
    this.rules = rules;
    this.host = host;
    this.hook = hook;
    this.key = new StepKey(hook.nodeName(), hook.job().uid(), hook.job().id(), hook.step().id());
    this.folder = machine.store().job(key.node(), key.jobId());
  }

  /** What was decided, even under {@code Enforce=no}. */
  Optional<Plan> plan() {
    return Optional.ofNullable(plan);
  }

  /** The step, once there may be something to clean up; also after a failure. */
  Optional<FencedStep> fenced() {
    return Optional.ofNullable(fenced);
  }

  void start() {
    try {
      prepare();
      if (fenced != null) {
        fence(fenced);
      }
    } catch (Refusal | NodeFault | KernelException e) {
      if (job != null ? job.rules().enforce() : rules.mayEnforceOn(key.node())) {
        throw jobsFault(e);
      }
      host.log("Enforce=no: step " + key + " would have been refused: " + e.getMessage());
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

  /** Under the job's lock, so that no sweep comes between the step's state and its cgroups. */
  private void prepare() {
    try (Locks.Held held = machine.store().locks().job(key.jobId())) {
      Optional<JobState> known = folder.state();
      job = known.isPresent() ? known.get() : admit();
      if (known.isEmpty()) {
        folder.save(job);
      }
      if (job.rules().enforce()) {
        createStep(job, known.isEmpty());
      } else {
        Plan decided = decide(job, Ground.ownTree(machine.proc().ram()));
        host.log("Enforce=no: step " + key + " would get: " + decided.summary());
        requirePromise(decided);
      }
    }
  }

  private JobState admit() {
    return new JobState(
        key.uid(), Instant.now(), rules.forJob(new JobSubject(key.node(), hook.job())));
  }

  private void createStep(JobState job, boolean firstStep) {
    machine.noticeMounts();
    Optional<StepState> earlier = folder.step(key.stepId());
    // A requeued job keeps its ids, and its first run may have died without an epilog.
    if (earlier.isPresent() && !earlier.get().isLive(machine.proc())) {
      new Teardown(machine, host, earlier.get()).removeCgroups();
    }
    FencedStep step = describe(job, Optional.empty());
    Branch memory = step.layout().memory();
    try (Locks.Held held = machine.store().locks().tree()) {
      new Fencer(machine.cgroups(), step.layout(), step.plan()).createStep();
      SharedLimits shared = new SharedLimits(machine, memory, step.plan());
      if (firstStep) {
        setOrForget(shared);
      } else {
        shared.restore();
      }
    }
    if (firstStep
        && step.plan().user().isPresent()
        && memory.user().isEmpty()
        && !host.isService()) {
      host.log(
          "job "
              + key.jobId()
              + ": without the node service only the cap per job holds of UserMemoryQuota in Slurm's v2 tree; start stepfence.service");
    }
  }

  // A job that was refused its shared limits must meet them again at its next step.
  private void setOrForget(SharedLimits shared) {
    try {
      shared.set();
    } catch (RuntimeException e) {
      folder.removeState();
      throw e;
    }
  }

  private void fence(FencedStep step) {
    new Fencer(machine.cgroups(), step.layout(), step.plan()).fence(step.tasks());
    requirePromise(step.plan());
    Optional<String> capped = Notices.capped(hook.job().memory(), step.plan(), key.node());
    if (capped.isPresent()
        && step.nodeId() == 0
        && !step.tasks().isEmpty()
        && folder.mark(JobFolder.Mark.TOLD_OF_CAP)) {
      hook.tell(capped.get());
    }
    LOG.debug("step {} is fenced in {}", key, step.stepCgroup());
  }

  private static void requirePromise(Plan plan) {
    Optional<String> broken = Notices.brokenPromise(plan);
    if (broken.isPresent()) {
      throw new Refusal(broken.get());
    }
  }

  /** Finds again what another JVM has started, and writes no cgroup. */
  void resume() {
    Optional<StepState> saved = folder.step(key.stepId());
    // With no state and no task, the other JVM has cleaned up already.
    if (saved.isEmpty()
        && hook.tasks().stream().noneMatch(task -> machine.proc().isAlive(task.pid()))) {
      return;
    }
    job = folder.state().orElseGet(this::admit);
    if (saved.isPresent() || job.rules().enforce()) {
      describe(job, saved);
    }
  }

  /** Finds the step's cgroups and plans them, and saves its state unless that is saved already. */
  private FencedStep describe(JobState job, Optional<StepState> saved) {
    Cgroups cgroups = machine.cgroups();
    long slurmstepd = hook.step().slurmstepdPid();
    Layout layout =
        saved.isPresent()
            ? saved.get().layout()
            : new Locator(cgroups, key, slurmstepd, hook.tasks()).locate(job.rules());
    Plan decided = decide(job, Fencer.survey(cgroups, layout, machine.proc().ram()));
    StepState state =
        saved.isPresent()
            ? saved.get()
            : StepState.of(key, slurmstepd, machine.proc(), ranks(), layout, decided);
    if (saved.isEmpty()) {
      folder.save(state);
    }
    fenced =
        new FencedStep(
            state,
            folder,
            job.firstSeen(),
            decided,
            hook.tasks(),
            hook.step().nodeId(),
            hook.step().nodeCount());
    return fenced;
  }

  private Plan decide(JobState job, Ground ground) {
    Allocation allocation =
        new Allocation(
            hook.job().memory(),
            hook.job().cores(),
            key.stepId(),
            hook.step().memory(),
            hook.step().cores(),
            ranks());
    plan =
        Planner.plan(
            allocation, job.rules(), hook.options(FencePlugin.Options.class).request(), ground);
    return plan;
  }

  private List<Integer> ranks() {
    List<Integer> ranks = new ArrayList<>();
    for (Task task : hook.tasks()) {
      ranks.add(task.globalId());
    }
    return ranks;
  }
}

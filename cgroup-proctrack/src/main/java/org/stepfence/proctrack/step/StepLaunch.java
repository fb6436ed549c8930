package org.stepfence.proctrack.step;

import java.time.Instant;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.stepfence.api.IdSet;
import org.stepfence.api.JobCores;
import org.stepfence.api.NodeFault;
import org.stepfence.api.Refusal;
import org.stepfence.api.Size;
import org.stepfence.api.StepCores;
import org.stepfence.api.StepHook;
import org.stepfence.api.StepId;
import org.stepfence.proctrack.cgroup.Cgroups;
import org.stepfence.proctrack.config.JobSettings;
import org.stepfence.proctrack.config.RuleSet;
import org.stepfence.proctrack.config.Setting;
import org.stepfence.proctrack.job.JobRelay;
import org.stepfence.proctrack.job.Ranks;
import org.stepfence.proctrack.job.StepShape;
import org.stepfence.proctrack.kernel.KernelException;
import org.stepfence.proctrack.kernel.Log;
import org.stepfence.proctrack.plan.Allocation;
import org.stepfence.proctrack.plan.ExistingLimits;
import org.stepfence.proctrack.plan.Notices;
import org.stepfence.proctrack.plan.Plan;
import org.stepfence.proctrack.plan.Planner;
import org.stepfence.proctrack.plan.Request;
import org.stepfence.proctrack.state.Branch;
import org.stepfence.proctrack.state.JobFolder;
import org.stepfence.proctrack.state.JobState;
import org.stepfence.proctrack.state.Layout;
import org.stepfence.proctrack.state.Locks;
import org.stepfence.proctrack.state.StepKey;
import org.stepfence.proctrack.state.StepState;
import org.stepfence.spi.StepHost;

/** The start of one step on this node: its rules, its plan, and its fence. */
public final class StepLaunch {
  private static final Log LOG = new Log(StepLaunch.class);

  private static final IdSet NO_CPUS = IdSet.parse("");

  private final Machine machine;
  private final RuleSet rules;
  private final StepHost host;
  private final StepHook hook;
  private final Supplier<Request> options;
  private final StepKey key;
  private final JobFolder folder;
  private final StepShape shape;
  private final Ranks ranks;
  private final JobSubject subject;
  private boolean restsOnClaim;
  private @Nullable JobState job;
  private @Nullable Plan plan;
  private @Nullable FencedStep fenced;
  private @Nullable StepOutline outline;
  private @Nullable FencedStep watched;
  private @Nullable String wouldRefuse;
  private boolean resumes;
  private boolean repeats;
  private boolean joinsJob;

  public StepLaunch(
      Machine machine, RuleSet rules, StepHost host, StepHook hook, Supplier<Request> options) {
    this.options = options;
    this.machine = machine;
    this.rules = rules;
    this.host = host;
    this.hook = hook;
    this.key = new StepKey(hook.nodeName(), hook.job().uid(), hook.job().id(), hook.step().id());
    this.folder = machine.store().job(key.node(), key.jobId());
    this.shape = StepShape.of(hook, host.slurm());
    this.ranks = new Ranks(shape, host.slurm());
    this.subject = new JobSubject(key.node(), hook.job(), host.slurm());
  }

  public JobRelay.Step relayed() {
    return new JobRelay.Step(key, shape, hook.step().nodeId(), hook.step().nodeCount());
  }

  /** Whether the step runs unfenced only because its own environment says that it may. */
  public boolean restsOnClaim() {
    return restsOnClaim;
  }

  /** What was decided, even under {@code Enforce=no}. */
  public Optional<Plan> plan() {
    return Optional.ofNullable(plan);
  }

  /** The step, once there may be something to clean up; also after a failure. */
  public Optional<FencedStep> fenced() {
    return Optional.ofNullable(fenced);
  }

  /** Present once there is a plan. */
  public Optional<StepOutline> outline() {
    return Optional.ofNullable(outline);
  }

  /** Under {@code Enforce=no}, the step in Slurm's memory cgroups, if it is in any. */
  public Optional<FencedStep> watched() {
    return Optional.ofNullable(watched);
  }

  /** Under {@code Enforce=no}, why its limits would not have let it start. */
  public Optional<String> wouldRefuse() {
    return Optional.ofNullable(wouldRefuse);
  }

  public void start() {
    try {
      clearEarlierRun();
      prepare();
      if (fenced != null) {
        fence(fenced);
      }
    } catch (Refusal | NodeFault | KernelException e) {
      if (job != null ? job.settings().get(Setting.ENFORCE) : mayBeEnforced()) {
        throw jobsFault(e);
      }
      host.log("Enforce=no: step " + key + " would have been refused: " + e.getMessage());
      folder.addUnfenced(hook.step().slurmstepdPid(), machine.proc());
    }
  }

  /** For a job whose rules could not all be found. */
  private boolean mayBeEnforced() {
    try {
      boolean claimed = subject.believe(hook.environment());
      boolean enforced = rules.mayEnforceOn(key.node()) && rules.enforces(subject);
      restsOnClaim = claimed && !enforced && rules.mayEnforceOn(key.node());
      return enforced;
    } catch (Refusal unknown) {
      return true;
    }
  }

  // A requeued job keeps its id, and nothing may have told this node that its last run ended.
  private void clearEarlierRun() {
    Optional<JobState> known = folder.state();
    if (known.isEmpty()) {
      return;
    }
    // A run starts with its extern step, or else with its script. Neither can tell which run it is.
    if (key.stepId() == StepId.Special.EXTERN
        || (key.stepId() == StepId.Special.BATCH && folder.step(StepId.Special.EXTERN).isEmpty())
        || known.get().uid() != key.uid()
        || known.get().restartCount().orElse(shape.restartCount()) != shape.restartCount()) {
      Sweep.Job earlier = new Sweeper(machine, rules).clearRun(folder, false);
      earlier.log();
      if (earlier.verdict() == Sweep.Result.STUCK) {
        folder.removeState();
      }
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
      joinsJob = known.isPresent();
      // Only the batch step's name is Slurm's own, and the extern step has none.
      boolean describes =
          key.stepId() == StepId.Special.BATCH
              || (key.stepId() != StepId.Special.EXTERN && job.name().isEmpty());
      if (describes) {
        job = job.describedAs(shape.restartCount(), shape.jobName());
      }
      if (job.settings().get(Setting.ENFORCE)) {
        createStep(job, known.isEmpty());
      }
      // Only now, so that a first step which is refused or cut short leaves the shared limits to
      // the next.
      if (known.isEmpty() || describes) {
        folder.save(job);
      }
      if (!job.settings().get(Setting.ENFORCE)) {
        folder.addUnfenced(hook.step().slurmstepdPid(), machine.proc());
        Plan decided = watch(job);
        host.log("Enforce=no: step " + key + " would get: " + decided.summary());
        wouldRefuse = Notices.unmetMinimum(decided).orElse(null);
        requireMinimum(decided);
      }
    }
  }

  /** Plans a step under {@code Enforce=no}, and finds the cgroups that Slurm has put it in. */
  private Plan watch(JobState job) {
    Optional<Layout> layout = slurmsLayout();
    Size ram = machine.ram().forJobs();
    StepOutline decided =
        decide(
            job,
            layout.isEmpty()
                ? ExistingLimits.ownTree(ram)
                : Fencer.survey(machine.cgroups(), layout.get(), ram));
    if (layout.isPresent()) {
      // Never saved: all that reads the state of steps would act on it.
      StepState state =
          StepState.of(
              key,
              hook.step().slurmstepdPid(),
              machine.proc(),
              ranks.soFar(hook.tasks()),
              layout.get(),
              decided.plan());
      watched = new FencedStep(state, decided, hook.tasks(), ranks, joinsJob);
      if (decided.plan().user().isPresent() || decided.plan().node().isPresent()) {
        folder.saveWatchedCgroup(layout.get().memory().job());
      }
    }
    return decided.plan();
  }

  private Optional<Layout> slurmsLayout() {
    try {
      Optional<Cgroups> cgroups = machine.cgroupsIfAny();
      return cgroups.isEmpty()
          ? Optional.empty()
          : new Locator(cgroups.get(), key, hook.step().slurmstepdPid(), hook.tasks())
              .slurmsMemory();
    } catch (NodeFault | Refusal | KernelException e) {
      LOG.debug("step {} cannot be measured", key, e);
      return Optional.empty();
    }
  }

  private JobState admit() {
    return new JobState(key.uid(), Instant.now(), rules.forJob(subject));
  }

  private void createStep(JobState job, boolean firstStep) {
    machine.noticeMounts(Locator.controllers(job.settings()));
    Optional<StepState> earlier = folder.step(key.stepId());
    // A requeued job keeps its ids, and its first run may have died without an epilog.
    if (earlier.isPresent() && !earlier.get().isLive(machine.proc())) {
      new StepTeardown(machine, host, earlier.get()).removeCgroups();
    }
    // The shim repeats a launch whose host died, and that host may have counted the step.
    repeats = earlier.isPresent() && earlier.get().slurmstepd() == hook.step().slurmstepdPid();
    FencedStep step = describe(job, Optional.empty());
    Branch memory = step.layout().memory();
    try (Locks.Held held = machine.store().locks().tree()) {
      new Fencer(machine.cgroups(), step.layout(), step.plan()).createStep();
      SharedLimits shared = new SharedLimits(machine, step.state(), step.plan());
      if (firstStep) {
        shared.set();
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

  private void fence(FencedStep step) {
    Fencer fencer = new Fencer(machine.cgroups(), step.layout(), step.plan());
    fencer.fence(step.tasks());
    if (!step.tasks().isEmpty()) {
      fencer.fenceTaskEpilogs(host::writeBeforeTaskEpilog);
    }
    requireMinimum(step.plan());
    if (step.outline().nodeId() == 0 && !step.tasks().isEmpty()) {
      JobSettings settings = step.outline().jobState().settings();
      tellOnce(
          JobFolder.Mark.TOLD_OF_CAP,
          Notices.capped(hook.job().memory(), settings, step.plan(), key.node()));
      tellOnce(JobFolder.Mark.TOLD_THAT_STEP_ENDS, Notices.stepEndsForTask(settings, step.plan()));
    }
    if (host.debugs()) {
      LOG.debug("step {} is fenced in {}", key, step.stepCgroup());
    }
  }

  private void tellOnce(JobFolder.Mark mark, Optional<String> notice) {
    if (notice.isPresent() && folder.mark(mark)) {
      hook.tell(notice.get());
    }
  }

  private static void requireMinimum(Plan plan) {
    Optional<String> broken = Notices.unmetMinimum(plan);
    if (broken.isPresent()) {
      throw new Refusal(broken.get());
    }
  }

  /** Finds again what another JVM has started, and writes no cgroup. */
  public void resume() {
    resumes = true;
    Optional<StepState> saved = folder.step(key.stepId());
    // With no state and no task, the other JVM has cleaned up already.
    if (saved.isEmpty()
        && hook.tasks().stream().noneMatch(task -> machine.proc().isAlive(task.pid()))) {
      return;
    }
    // It started unfenced, and the controller may not yet have confirmed that it may.
    if (folder.hasUnfenced(hook.step().slurmstepdPid(), machine.proc())) {
      job = folder.state().orElse(null);
      restsOnClaim = job == null || job.settings().get(Setting.ENFORCE);
      if (job != null && !restsOnClaim) {
        wouldRefuse = Notices.unmetMinimum(watch(job)).orElse(null);
      }
      return;
    }
    job = folder.state().orElseGet(this::admit);
    if (saved.isPresent() || job.settings().get(Setting.ENFORCE)) {
      describe(job, saved);
    } else {
      folder.addUnfenced(hook.step().slurmstepdPid(), machine.proc());
    }
  }

  /** Finds the step's cgroups and plans them, and saves its state unless that is saved already. */
  private FencedStep describe(JobState job, Optional<StepState> saved) {
    Cgroups cgroups = machine.cgroups();
    long slurmstepd = hook.step().slurmstepdPid();
    Layout layout =
        saved.isPresent()
            ? saved.get().layout()
            : new Locator(cgroups, key, slurmstepd, hook.tasks()).locate(job.settings());
    StepOutline decided = decide(job, Fencer.survey(cgroups, layout, machine.ram().forJobs()));
    StepState state =
        saved.isPresent()
            ? saved.get()
            : StepState.of(
                key, slurmstepd, machine.proc(), ranks.soFar(hook.tasks()), layout, decided.plan());
    if (saved.isEmpty()) {
      folder.save(state);
    }
    fenced = new FencedStep(state, decided, hook.tasks(), ranks, joinsJob);
    return fenced;
  }

  private StepOutline decide(JobState job, ExistingLimits existing) {
    Request request = options.get();
    if (Planner.needsRanks(job.settings(), request)) {
      ranks.settle();
    }
    plan = Planner.plan(allocation(job.settings()), job.settings(), request, existing);
    outline =
        new StepOutline(
            key,
            folder,
            job,
            shape,
            plan,
            hook.step().nodeId(),
            hook.step().nodeCount(),
            askedTogether(plan),
            resumes || repeats);
    return outline;
  }

  // Steps that ran side by side must fit side by side again. A resumed step no longer knows which
  // did.
  private long askedTogether(Plan decided) {
    if (StepOutline.ownRequest(shape, decided).isEmpty()) {
      return 0;
    }
    long all = decided.share().orElse(Size.ZERO).bytes();
    return resumes
        ? all
        : Math.min(all, folder.addAsked(repeats ? 0 : decided.stepShare().orElseThrow().bytes()));
  }

  private Allocation allocation(JobSettings jobRules) {
    JobCores jobCores = new JobCores(NO_CPUS, NO_CPUS);
    StepCores stepCores = new StepCores(NO_CPUS, NO_CPUS);
    try {
      jobCores = hook.job().cores();
      stepCores = hook.step().cores();
    } catch (NodeFault unmapped) {
      if (jobRules.get(Setting.CONSTRAIN_CORES)) {
        throw unmapped;
      }
    }
    return new Allocation(
        hook.job().memory(),
        jobCores,
        key.stepId(),
        hook.step().memory(),
        stepCores,
        ranks.soFar(hook.tasks()),
        shape.isLauncherDaemon());
  }
}

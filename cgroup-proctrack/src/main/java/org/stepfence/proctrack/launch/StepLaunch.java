package org.stepfence.proctrack.launch;

import java.time.Instant;
import java.util.Optional;
import java.util.function.Supplier;
import org.stepfence.api.IdSet;
import org.stepfence.api.JobCores;
import org.stepfence.api.NodeFault;
import org.stepfence.api.Refusal;
import org.stepfence.api.Size;
import org.stepfence.api.StepCores;
import org.stepfence.api.StepHook;
import org.stepfence.api.StepId;
import org.stepfence.proctrack.cgroup.Cgroups;
import org.stepfence.proctrack.cgroup.Fencer;
import org.stepfence.proctrack.cgroup.Layout;
import org.stepfence.proctrack.config.JobSettings;
import org.stepfence.proctrack.config.RuleSet;
import org.stepfence.proctrack.config.Setting;
import org.stepfence.proctrack.job.Job;
import org.stepfence.proctrack.job.JobState;
import org.stepfence.proctrack.job.Locks;
import org.stepfence.proctrack.job.SharedLimits;
import org.stepfence.proctrack.job.Step;
import org.stepfence.proctrack.job.Step.FencedStep;
import org.stepfence.proctrack.job.StepKey;
import org.stepfence.proctrack.job.StepOutline;
import org.stepfence.proctrack.job.StepShape;
import org.stepfence.proctrack.job.StepShape.Ranks;
import org.stepfence.proctrack.job.StepState;
import org.stepfence.proctrack.job.Store;
import org.stepfence.proctrack.job.Watch;
import org.stepfence.proctrack.kernel.KernelException;
import org.stepfence.proctrack.kernel.Log;
import org.stepfence.proctrack.kernel.Proc;
import org.stepfence.proctrack.plan.Plan;
import org.stepfence.proctrack.plan.Planner;
import org.stepfence.proctrack.plan.Planner.Allocation;
import org.stepfence.proctrack.plan.Planner.ExistingLimits;
import org.stepfence.proctrack.plan.Request;
import org.stepfence.spi.StepHost;

/** The start of one step on this node: its rules, its plan, and its fence. */
public final class StepLaunch {
  private static final Log LOG = new Log(StepLaunch.class);
  private static final IdSet NO_CPUS = IdSet.parse("");

  private final Sweeper sweeper;
  private final Store store;
  private final Cgroups cgroups;
  private final RuleSet rules;
  private final NodeMemory nodeMemory;
  private final StepHost host;
  private final StepHook hook;
  private final Supplier<Request> options;
  private final StepKey key;
  private final long slurmstepd;
  private final Job job;
  private final StepShape shape;
  private final Ranks ranks;
  private final JobSubject subject;

  private Step step = new Step.Unplanned();

  /** Empty while the job's rules are unknown. */
  private Optional<Boolean> enforced = Optional.empty();

  private boolean resumes;
  private boolean joinsJob;

  /** The sweeper's rules are the step's too. */
  public StepLaunch(
      Sweeper sweeper,
      NodeMemory nodeMemory,
      StepHost host,
      StepHook hook,
      Supplier<Request> options) {
    this.sweeper = sweeper;
    this.store = sweeper.store();
    this.cgroups = sweeper.cgroups();
    this.rules = sweeper.rules();

    this.nodeMemory = nodeMemory;
    this.host = host;
    this.hook = hook;
    this.options = options;
    this.key = new StepKey(hook.nodeName(), hook.job().uid(), hook.job().id(), hook.step().id());
    this.slurmstepd = hook.step().slurmstepdPid();
    this.job = store.job(key.node(), key.jobId());
    this.shape = StepShape.of(hook, host.slurm());
    this.ranks = new Ranks(shape, host.slurm());
    this.subject = new JobSubject(key.node(), hook.job(), host.slurm());
  }

  public StepKey key() {
    return key;
  }

  public StepShape shape() {
    return shape;
  }

  /** What the step has become, also after a failure. */
  public Step step() {
    return step;
  }

  /**
   * For a {@link Step.Claimed}: asks the controller until it answers, and ends a step that lied.
   */
  public Watch checkClaim() {
    return WatchOnlyClaim.check(rules, hook, host);
  }

  public void start() {
    try {
      Optional<ExistingLimits> surveyed = prepare();
      if (step instanceof FencedStep fenced) {
        fence(fenced, surveyed.orElseThrow());
      }
    } catch (Refusal | NodeFault | KernelException e) {
      if (enforced.orElseGet(this::mayBeEnforced)) {
        throw jobsFault(e);
      }
      host.log("Enforce=no: step " + key + " would have been refused: " + e.getMessage());
      if (step.planned().isEmpty()) {
        job.save(StepState.unplanned(key, cgroups.proc().identify(slurmstepd)), false);
      }
    }
  }

  /** For a job whose rules could not all be found. */
  private boolean mayBeEnforced() {
    try {
      boolean claimed = subject.believe(hook.environment());
      boolean enforces = rules.mayEnforceOn(key.node()) && rules.enforces(subject);
      if (claimed && !enforces && rules.mayEnforceOn(key.node())) {
        step = new Step.Claimed();
      }
      return enforces;
    } catch (Refusal unknown) {
      return true;
    }
  }

  // A user can bring about a refused write, say by filling the job's memory, so it must not drain.
  private static RuntimeException jobsFault(RuntimeException e) {
    return e instanceof KernelException
        ? new Refusal(
            "cannot set the step's limits: "
                + e.getMessage()
                + ". If it happens again, tell your admins.",
            e)
        : e;
  }

  /**
   * Under the job's lock, so that no sweep comes between the step's state and its cgroups. Gives
   * what was there before, for a step that is to be fenced.
   */
  private Optional<ExistingLimits> prepare() {
    try (Locks.Held held = job.lock()) {
      Optional<JobState> known = presentRun();
      JobState state = known.orElseGet(this::admit);
      enforced = Optional.of(state.settings().get(Setting.ENFORCE));
      joinsJob = known.isPresent();
      // Only the batch step's name is Slurm's own, and the extern step has none.
      boolean isBatch = key.stepId() == StepId.Special.BATCH;
      boolean describes =
          isBatch || (key.stepId() != StepId.Special.EXTERN && state.run().isEmpty());
      if (describes) {
        state = state.describedAs(new JobState.Run(shape.jobName(), shape.restartCount(), isBatch));
      }
      Optional<ExistingLimits> surveyed =
          enforced.get() ? Optional.of(createStep(state)) : Optional.empty();
      // Only now, so that a first step which is refused or cut short leaves the shared limits to
      // the next.
      if (!joinsJob || describes) {
        job.save(state);
      }
      if (!enforced.get()) {
        describe(state, unfencedLayout(), false, job.unfencedStep(key.stepId()));
        Plan plan = step.planned().orElseThrow().plan();
        host.log("Enforce=no: step " + key + " would get: " + plan.summary());
        requireMinimum(plan);
      }
      return surveyed;
    }
  }

  // A requeued job keeps its id, and nothing may have told this node that its last run ended.
  private Optional<JobState> presentRun() {
    Optional<JobState> known = job.state();
    // A run starts with its extern step, or else with its script. Neither can tell which run it is.
    if (known.isPresent()
        && (key.stepId() == StepId.Special.EXTERN
            || (key.stepId() == StepId.Special.BATCH && job.step(StepId.Special.EXTERN).isEmpty())
            || known.get().uid() != key.uid()
            || (known.get().run().isPresent()
                && known.get().run().get().restarts() != shape.restartCount()))) {
      Sweep.OfJob earlier = sweeper.clearRun(job, false);
      earlier.log();
      if (earlier.verdict() == Sweep.Result.STUCK) {
        job.removeState();
      }
      return job.state();
    }
    return known;
  }

  private JobState admit() {
    JobSettings settings = rules.forJob(subject);
    // Any line will do, so that jobs which were sized before the site stopped keep their requests.
    if (!rules.uses(Setting.AUTO_SIZE).isEmpty()) {
      settings = settings.withSizing(subject.sized(), lends() && pool(settings).isPresent());
    }
    // A job that is taken over has limits already, which may be our own. One that is only watched
    // is planned as if it could borrow.
    boolean borrows =
        !resumes
            && (settings.get(Setting.BORROW_MEMORY).isPresent() || settings.sized().isPresent())
            && subject.hasAllocatedMemory()
            && (!settings.get(Setting.ENFORCE) || lends());
    settings = settings.on(borrows ? pool(settings) : Optional.empty(), host.isService());
    return new JobState(key.uid(), Instant.now(), settings, Optional.empty());
  }

  private boolean lends() {
    return cgroups.areMounted()
        && cgroups.isV2()
        && locator()
            .slurmsMemory()
            .flatMap(slurms -> cgroups.memory().limit(slurms.memory().step()))
            .isEmpty();
  }

  private Optional<Size> pool(JobSettings settings) {
    return settings
        .get(Setting.ALL_JOBS_MEMORY_CAP)
        .map(cap -> cap.of(cgroups::ram))
        .or(() -> nodeMemory.of(key.node()));
  }

  /** The cgroups that Slurm has put a step under {@code Enforce=no} in, if they can be read. */
  private Layout unfencedLayout() {
    try {
      return cgroups.areMounted() ? locator().slurmsMemory().orElse(Layout.NONE) : Layout.NONE;
    } catch (NodeFault | Refusal | KernelException e) {
      LOG.debug("step {} cannot be measured", key, e);
      return Layout.NONE;
    }
  }

  private Locator locator() {
    return new Locator(cgroups, key, slurmstepd, hook.tasks());
  }

  private ExistingLimits createStep(JobState state) {
    cgroups.lookAgainUnlessMounted(Locator.controllers(state.settings()));
    Optional<StepState> earlier = job.step(key.stepId());
    // A requeued job keeps its ids, and its first run may have died without an epilog.
    if (earlier.isPresent() && !earlier.get().isLive(cgroups.proc())) {
      new StepTeardown(job, cgroups, earlier.get()).removeCgroups();
    }
    ExistingLimits surveyed = describe(state, locator().locate(state.settings()), true, earlier);
    FencedStep fenced = (FencedStep) step;
    try (Locks.Held held = store.locks().tree()) {
      fenced.fencer().createStep();
      SharedLimits shared = new SharedLimits(store, cgroups, fenced.state(), fenced.plan());
      if (joinsJob) {
        shared.restore();
      } else {
        shared.set();
      }
    }
    if (!joinsJob
        && fenced.plan().user().isPresent()
        && fenced.memory().user().isEmpty()
        && !host.isService()) {
      host.log(
          "job "
              + key.jobId()
              + ": without the node service only the cap per job holds of UserMemoryQuota in Slurm's v2 tree; start stepfence.service");
    }
    return surveyed;
  }

  private void fence(FencedStep fenced, ExistingLimits surveyed) {
    fenced.plan().loan().ifPresent(loan -> fenced.fencer().closeGate(loan, joinsJob));
    fenced.fencer().fence(fenced.tasks(), surveyed);
    if (cgroups.isV2()
        && !(rules.uses(Setting.BORROW_MEMORY).isEmpty()
            && rules.uses(Setting.AUTO_SIZE).isEmpty())) {
      protectReservations(fenced);
    }
    if (!fenced.tasks().isEmpty()) {
      fenced.fencer().fenceTaskEpilogs(host::writeBeforeTaskEpilog);
    }
    requireMinimum(fenced.plan());
    if (shape.nodeId() == 0 && !fenced.tasks().isEmpty()) {
      JobSettings settings = fenced.outline().jobState().settings();
      tellOnce(
          Job.Mark.TOLD_OF_CAP, fenced.plan().capNotice(hook.job().memory(), settings, key.node()));
      tellOnce(Job.Mark.TOLD_THAT_STEP_ENDS, fenced.plan().stepEndNotice(settings));
    }
    if (host.debugs()) {
      LOG.debug("step {} is fenced in {}", key, fenced.stepCgroup());
    }
  }

  /** When borrowers fill the node, the kernel takes their cache first. */
  private void protectReservations(FencedStep fenced) {
    fenced
        .plan()
        .reservation()
        .ifPresent(share -> cgroups.memory().protect(fenced.jobCgroup(), share));
    // A cgroup can pass on no more protection than it has.
    fenced
        .memory()
        .user()
        .ifPresent(
            user -> {
              long bytes =
                  store.jobs(key.node()).stream()
                      .flatMap(other -> other.steps().stream().limit(1))
                      .filter(other -> other.key().uid() == key.uid())
                      .mapToLong(other -> other.share().orElse(Size.ZERO).bytes())
                      .sum();
              cgroups.memory().protect(user, new Size(bytes));
            });
  }

  private void tellOnce(Job.Mark mark, Optional<String> notice) {
    if (notice.isPresent() && job.mark(mark)) {
      hook.tell(notice.get());
    }
  }

  private static void requireMinimum(Plan plan) {
    Optional<String> broken = plan.unmetMinimum();
    if (broken.isPresent()) {
      throw new Refusal(broken.get());
    }
  }

  /** Finds again what another JVM has started, and writes no cgroup. */
  public void resume() {
    resumes = true;
    Optional<StepState> saved = job.step(key.stepId());
    // With no state and no task, the other JVM has cleaned up already.
    if (saved.isEmpty()
        && hook.tasks().stream().noneMatch(task -> cgroups.proc().isAlive(task.pid()))) {
      return;
    }
    Optional<StepState> unfenced =
        job.unfencedStep(key.stepId()).filter(own -> own.slurmstepd().pid() == slurmstepd);
    Optional<JobState> known = job.state();
    // It started unfenced, and the controller may not yet have confirmed that it may.
    if (unfenced.isPresent()
        && known.map(state -> state.settings().get(Setting.ENFORCE)).orElse(true)) {
      step = new Step.Claimed();
      return;
    }
    JobState state = known.orElseGet(this::admit);
    if (saved.isPresent() || state.settings().get(Setting.ENFORCE)) {
      describe(
          state,
          saved.map(StepState::layout).orElseGet(() -> locator().locate(state.settings())),
          true,
          saved);
    } else {
      describe(state, unfencedLayout(), false, unfenced);
    }
  }

  /**
   * Plans the step, and saves its state unless another JVM has. {@code earlier} is the state that a
   * step of this name has already.
   */
  private ExistingLimits describe(
      JobState state, Layout layout, boolean fences, Optional<StepState> earlier) {
    ExistingLimits surveyed = Fencer.survey(cgroups, layout);
    StepOutline outline = decide(state, surveyed, earlier);
    StepState own = earlier.filter(saved -> resumes).orElseGet(() -> save(outline, layout, fences));
    FencedStep fenced = new FencedStep(own, outline, cgroups, hook.tasks(), ranks, joinsJob);
    step =
        fences
            ? fenced
            : layout.branches().isEmpty() ? new Step.Unmeasured(outline) : new Step.Watched(fenced);
    return surveyed;
  }

  private StepState save(StepOutline outline, Layout layout, boolean isFenced) {
    long asked =
        outline.togetherBytes() == 0 ? 0 : outline.plan().stepShare().orElseThrow().bytes();
    Proc.Identity process = cgroups.proc().identify(slurmstepd);
    StepState own =
        StepState.of(key, process, ranks.soFar(hook.tasks()), layout, outline.plan(), asked);
    job.save(own, isFenced);
    return own;
  }

  private StepOutline decide(JobState state, ExistingLimits existing, Optional<StepState> earlier) {
    Request request = options.get();
    if (Planner.needsRanks(state.settings(), request)) {
      ranks.settle();
    }
    Plan plan = Planner.plan(allocation(state.settings()), state.settings(), request, existing);
    // The shim repeats a launch whose host died, and that host may have counted the step.
    boolean repeats = earlier.isPresent() && earlier.get().slurmstepd().pid() == slurmstepd;
    long together = 0;
    if (StepOutline.ownRequest(shape, plan).isPresent()) {
      // Steps that ran side by side must fit side by side again. A resumed step no longer knows
      // which did.
      long all = plan.share().orElse(Size.ZERO).bytes();
      together =
          resumes
              ? all
              : Math.min(all, job.asked() + (repeats ? 0 : plan.stepShare().orElseThrow().bytes()));
    }
    return new StepOutline(key, host, job, state, shape, plan, together, resumes || repeats);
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

package org.stepfence.accounting;

import com.google.gson.annotations.JsonAdapter;
import java.util.List;
import java.util.Objects;
import java.util.function.BinaryOperator;
import org.jspecify.annotations.Nullable;
import org.stepfence.accounting.StepRecord.StepRequest;

/**
 * What a job, or one step, has needed on one node. Steps add up in any order.
 *
 * @param askedBytes 0 if that is unknown
 * @param needBytes null if nothing was measured
 * @param wantedBytes the least allocation with which it could safely run again; null if unknown
 * @param hasScript whether the CPU time is that of a batch or interactive step, which covers all
 *     steps
 * @param killLimits one of each kind that is known to have been hit
 * @param stepsNameMemory whether some srun gave a memory option; null for no
 */
public record NodeUse(
    String node,
    @Nullable JobInfo job,
    @Nullable LimitRecord limit,
    long askedBytes,
    @Nullable Long needBytes,
    @Nullable Long peakBytes,
    @Nullable Long wantedBytes,
    @Nullable Double cpuSeconds,
    boolean hasScript,
    int cpus,
    long kills,
    boolean hadKill,
    List<LimitRecord> killLimits,
    List<StepUse> steps,
    @Nullable WatchOnly watchOnly,
    @Nullable Outcome outcome,
    @Nullable String sizesItself,
    @JsonAdapter(UnlessZero.class) long hugePageBytes,
    @Nullable Double alertPercent,
    @Nullable Boolean stepsNameMemory) {
  /** Only an older summary lacks it. */
  public Outcome outcomeOrUnknown() {
    return Objects.requireNonNullElse(outcome, Outcome.UNRECORDED);
  }

  /** What one step shows of its whole job. */
  public static NodeUse ofJob(StepRecord step) {
    JobInfo job = step.jobInfo();
    LimitRecord limit = job != null ? job.limit() : step.isLimitedAsItsJob() ? step.limit() : null;
    long asked = job == null ? allocated(limit) : Objects.requireNonNullElse(job.askedBytes(), 0L);
    return of(
        step,
        limit,
        asked,
        step.jobDemand() == null ? step.demandOrPeak() : step.jobDemand(),
        SafeMemory.forJob(step, limit, asked),
        job == null ? step.cpus() : job.cpus());
  }

  /** The step alone. */
  public static NodeUse ofStep(StepRecord step) {
    long asked =
        Objects.requireNonNullElse(step.requestOrUnknown().bytes(), allocated(step.limit()));
    return of(
        step,
        step.limit(),
        asked,
        step.demandOrPeak(),
        SafeMemory.forStep(step, asked),
        step.cpus());
  }

  // Records of the first release have no request, but a limit that follows from it shows it.
  private static long allocated(@Nullable LimitRecord limit) {
    return limit != null && limit.followsRequest() ? limit.bytes() : 0;
  }

  private static NodeUse of(
      StepRecord step,
      @Nullable LimitRecord limit,
      long asked,
      @Nullable Demand demand,
      @Nullable Long wanted,
      int cpus) {
    Demand own = step.demandOrPeak();
    StepRequest request = step.requestOrUnknown();
    List<StepUse> steps =
        own == null
            ? List.of()
            : List.of(
                new StepUse(
                    step.step(),
                    step.node(),
                    request.command(),
                    request.own(),
                    step.limit(),
                    step.kills(),
                    step.cpus(),
                    own));
    return new NodeUse(
        step.node(),
        step.jobInfo(),
        limit,
        asked,
        demand == null ? null : Math.max(demand.needBytes(), step.needBytes()),
        step.peakBytes(),
        wanted,
        step.cpuSeconds(),
        step.wholeJob(),
        cpus,
        step.kills(),
        step.hadKill(),
        Objects.requireNonNullElse(step.killLimits(), List.of()),
        steps,
        step.watchOnly(),
        Objects.requireNonNullElse(step.outcome(), Outcome.UNRECORDED),
        demand == null ? null : demand.sizesItself(),
        demand == null ? 0 : demand.hugePageBytes(),
        request.alertPercent(),
        request.own() == null ? null : true);
  }

  /** A kill whose step may never have been recorded. It adds only itself. */
  static NodeUse ofKill(KillRecord kill) {
    List<LimitRecord> limits = kill.limit() == null ? List.of() : List.of(kill.limit());
    return bare(kill.node(), kill.jobInfo(), null, FirstKill.of(kill), limits);
  }

  /** It has nothing else to add to another. */
  private static NodeUse bare(
      String node,
      @Nullable JobInfo job,
      @Nullable Long wanted,
      @Nullable FirstKill kill,
      List<LimitRecord> killLimits) {
    return new NodeUse(
        node,
        job,
        null,
        0,
        null,
        null,
        wanted,
        null,
        false,
        0,
        0,
        kill != null,
        killLimits,
        List.of(),
        null,
        Outcome.supervised(0, kill, null),
        null,
        0,
        null,
        null);
  }

  public NodeUse plus(NodeUse later) {
    // The script's environment is Slurm's own, and the extern step has none.
    boolean knowsJob = job != null && !later.hasScript && (hasScript || job.partition() != null);
    return new NodeUse(
        node,
        knowsJob || later.job == null ? job : later.job,
        later.limit == null ? limit : later.limit,
        Math.max(askedBytes, later.askedBytes),
        both(needBytes, later.needBytes, Math::max),
        both(peakBytes, later.peakBytes, Math::max),
        both(wantedBytes, later.wantedBytes, Math::max),
        later.hasScript
            ? later.cpuSeconds
            : hasScript ? cpuSeconds : both(cpuSeconds, later.cpuSeconds, Double::sum),
        hasScript || later.hasScript,
        Math.max(cpus, later.cpus),
        kills + later.kills,
        hadKill || later.hadKill,
        LimitRecord.oneOfEachKind(killLimits, later.killLimits),
        StepUse.merge(steps, later.steps),
        both(watchOnly, later.watchOnly, WatchOnly::plus),
        outcomeOrUnknown().plus(later.outcomeOrUnknown()),
        sizesItself == null ? later.sizesItself : sizesItself,
        Math.max(hugePageBytes, later.hugePageBytes),
        both(alertPercent, later.alertPercent, Math::min),
        both(stepsNameMemory, later.stepsNameMemory, Boolean::logicalOr));
  }

  /** Whether its need is all that the same work needs. */
  public boolean finishedWell() {
    return !hadKill && outcomeOrUnknown().finishedWell();
  }

  public NodeUse wantingAtLeast(long bytes) {
    return wantedBytes == null ? this : plus(bare(node, null, bytes, null, List.of()));
  }

  /** Of two that may each be missing. */
  static <T> @Nullable T both(@Nullable T one, @Nullable T other, BinaryOperator<T> sum) {
    return one == null ? other : other == null ? one : sum.apply(one, other);
  }
}

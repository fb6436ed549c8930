package org.stepfence.accounting;

import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.stepfence.api.Size;

/**
 * One step on one node, at its end. The components after {@code leftBytes} are missing from the
 * first releases' records.
 *
 * @param wholeJob whether the figures are those of the whole job on this node, as they are for a
 *     batch or interactive step
 * @param peakBytes the kernel's peak, with cache
 * @param fullest what memory held when the most of it could not be reclaimed
 * @param needBytes an estimate of the peak without cache
 * @param stalledSeconds the time in which some process waited for memory
 * @param kills the processes of this step that were killed for memory
 * @param hadKill whether anything that the figures cover was killed for memory
 * @param timelineBytes the most unreclaimable memory sampled in each stretch of {@code
 *     timelineSeconds}
 * @param leftBytes the shared memory that the job had left, if this was its last step at work
 * @param jobDemand that of the whole job on this node while the step ran, unless a script's record
 *     has it
 * @param killLimits one of each kind at which the step had a kill
 * @param watchOnly null unless the job had {@code Enforce=no}
 * @param summary of a job on several nodes, in the record of the step that gathered it
 * @param outcome missing from older records
 */
public record StepRecord(
    String time,
    String node,
    long job,
    @Nullable String jobName,
    String step,
    long uid,
    int tasks,
    int nodes,
    double seconds,
    boolean wholeJob,
    @Nullable LimitRecord limit,
    @Nullable Long peakBytes,
    @Nullable UseRecord fullest,
    long mostCacheBytes,
    long needBytes,
    @Nullable Integer hungriestRank,
    @Nullable Long hungriestBytes,
    @Nullable Double cpuSeconds,
    int cpus,
    @Nullable Double stalledSeconds,
    long kills,
    boolean hadKill,
    long timelineSeconds,
    List<Long> timelineBytes,
    @Nullable Long leftBytes,
    @Nullable JobInfo jobInfo,
    @Nullable StepRequest request,
    @Nullable Demand demand,
    @Nullable Demand jobDemand,
    @Nullable List<LimitRecord> killLimits,
    @Nullable WatchOnly watchOnly,
    @Nullable JobSummary summary,
    @Nullable Outcome outcome)
    implements Entry {
  private static final String BARS = "▁▂▃▄▅▆▇█";
  private static final long NOTICEABLE_BYTES = 1 << 20;

  /**
   * What a step asked of its job on one node.
   *
   * @param command the name of its program
   * @param own the memory option that its srun gave
   * @param bytes the memory that Slurm allocated to it
   * @param togetherBytes the memory of the steps with an option of their own that ran when it
   *     started, with its own
   * @param leastBytes the least limit for the step that its limits per task would allow
   * @param alertPercent the lower of its signal's and the site's warning's share of a limit
   */
  public record StepRequest(
      @Nullable String command,
      @Nullable MemoryRequest own,
      @Nullable Long bytes,
      @Nullable Long togetherBytes,
      @Nullable Long leastBytes,
      @Nullable Double alertPercent) {
    static final StepRequest UNKNOWN = new StepRequest(null, null, null, null, null, null);
  }

  /** With what is known only after its figures. */
  public StepRecord with(@Nullable Long left, @Nullable JobSummary gathered) {
    return with(left, gathered, outcome);
  }

  public StepRecord with(Outcome ended) {
    return with(leftBytes, summary, ended);
  }

  private StepRecord with(
      @Nullable Long left, @Nullable JobSummary gathered, @Nullable Outcome ended) {
    return new StepRecord(
        time,
        node,
        job,
        jobName,
        step,
        uid,
        tasks,
        nodes,
        seconds,
        wholeJob,
        limit,
        peakBytes,
        fullest,
        mostCacheBytes,
        needBytes,
        hungriestRank,
        hungriestBytes,
        cpuSeconds,
        cpus,
        stalledSeconds,
        kills,
        hadKill,
        timelineSeconds,
        timelineBytes,
        left,
        jobInfo,
        request,
        demand,
        jobDemand,
        killLimits,
        watchOnly,
        gathered,
        ended);
  }

  /** False under {@code Enforce=no} where Slurm has no memory cgroup. */
  public boolean isMeasured() {
    return demand != null || watchOnly == null;
  }

  /** For a record of the first releases, only the kernel's peak or the limit bounds the need. */
  @Nullable Demand demandOrPeak() {
    if (demand != null || !isMeasured()) {
      return demand;
    }
    long bound =
        peakBytes != null ? peakBytes : limit != null ? limit.bytes() : needBytes + mostCacheBytes;
    return new Demand(needBytes, Math.max(needBytes, bound), 0, 0, 0, null, 0, 0, null, null);
  }

  StepRequest requestOrUnknown() {
    return request == null ? StepRequest.UNKNOWN : request;
  }

  boolean isLimitedAsItsJob() {
    return limit != null && !limit.isOfStep();
  }

  /** It gives no advice, which one node's figures cannot support. */
  @Override
  public List<String> lines() {
    Rows rows = figures();
    SummaryText.troubles(rows, NodeUse.ofStep(this), any -> "");
    if (outcome != null && !outcome.finishedWell()) {
      rows.addEnd(outcome);
    }
    return rows.lines;
  }

  Rows figures() {
    String part =
        wholeJob
            ? ", for the whole job on this node"
            : nodes > 1 ? ", for this one of its " + nodes + " nodes" : "";
    Rows rows = new Rows(where() + ": memory report after " + Rows.duration(seconds) + part);
    if (limit != null) {
      rows.add("limit", limit.text());
    }
    addMemory(rows);
    if (hungriestRank != null && hungriestBytes != null && tasks > 1) {
      rows.add(
          "hungriest", "rank " + hungriestRank + ", with a peak of " + new Size(hungriestBytes));
    }
    rows.addCpu(cpuSeconds, seconds, cpus);
    if (stalledSeconds != null && stalledSeconds >= Math.max(0.1, seconds / 100)) {
      rows.add("stalled", Rows.duration(stalledSeconds) + " waiting for memory");
    }
    addTimeline(rows, "");
    if (leftBytes != null) {
      rows.add(
          "shared",
          "the job left " + new Size(leftBytes) + " in tmpfs files or SysV segments on this node");
    }
    return rows;
  }

  void addMemory(Rows rows) {
    if (!isMeasured()) {
      return;
    }
    rows.add("peak", peak());
    // A sample that missed the peak would only mislead, and one of program memory alone repeats it.
    if (fullest != null
        && 2 * fullest.inUse() >= needBytes
        && (fullest.sharedBytes() + fullest.cacheBytes()
                >= Math.max(NOTICEABLE_BYTES, needBytes / 20)
            || !fullest.unusualCharges().isEmpty())) {
      rows.add("fullest", fullest.text(/* withHugePages= */ false) + " (sampled)");
    }
  }

  /** The report in one line, for a node that its step's first node has not waited for. */
  public String brief() {
    return where()
        + ": peak "
        + peak()
        + "; limit "
        + (limit == null ? "none" : new Size(limit.bytes()))
        + (hadKill ? "; ran out of memory" : "");
  }

  private String peak() {
    String need =
        "about "
            + new Size(needBytes)
            + " without file cache"
            + (mostCacheBytes < NOTICEABLE_BYTES
                ? ""
                : " (which took up to " + new Size(mostCacheBytes) + ", sampled)");
    return peakBytes == null
        ? need
        : new Size(peakBytes)
            + " by the kernel"
            + (Math.abs(peakBytes - needBytes) < NOTICEABLE_BYTES ? "" : "; " + need);
  }

  void addTimeline(Rows rows, String where) {
    if (timelineBytes.size() < 3) {
      return;
    }
    long top =
        Math.max(Math.max(1, Collections.max(timelineBytes)), limit == null ? 0 : limit.bytes());
    StringBuilder bars = new StringBuilder();
    for (long bytes : timelineBytes) {
      bars.append(BARS.charAt((int) Math.round((BARS.length() - 1.0) * bytes / top)));
    }
    String scale = Rows.duration((double) timelineSeconds) + " a bar, full is " + new Size(top);
    rows.add("timeline", bars + " (sampled; " + scale + ")" + where);
  }
}

package org.stepfence.proctrack.report;

import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.stepfence.api.LimitKind;
import org.stepfence.api.Size;
import org.stepfence.proctrack.plan.Limit;

/**
 * One step on one node, at its end.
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
    @Nullable Long leftBytes)
    implements Entry {

  private static final String BARS = "▁▂▃▄▅▆▇█";
  private static final double HEADROOM = 1.2;
  private static final long ADVICE_STEP_MIB = 16;

  public StepRecord withLeft(Size left) {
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
        left.bytes());
  }

  @Override
  public List<String> lines() {
    List<String> lines = new ArrayList<>();
    lines.add(
        where()
            + ": memory report after "
            + duration(seconds)
            + (wholeJob ? ", for the whole job on this node" : ""));
    lines.add("  limit     " + (limit == null ? "none" : limit.toLimit()));
    lines.add("  peak      " + peak());
    // A sample that missed the peak would only mislead.
    if (fullest != null && 2 * (fullest.programBytes() + fullest.sharedBytes()) >= needBytes) {
      lines.add("  fullest   " + fullest.text() + " (sampled)");
    }
    if (hungriestRank != null && hungriestBytes != null && tasks > 1) {
      lines.add(
          "  hungriest rank " + hungriestRank + ", with a peak of " + new Size(hungriestBytes));
    }
    if (cpuSeconds != null) {
      long percent = Math.round(100 * cpuSeconds / Math.max(seconds * cpus, 1e-3));
      lines.add(
          "  CPU       "
              + duration(cpuSeconds)
              + ", "
              + percent
              + "% of "
              + cpus
              + (cpus == 1 ? " CPU" : " CPUs"));
    }
    if (stalledSeconds != null) {
      lines.add("  stalled   " + duration(stalledSeconds) + " waiting for memory");
    }
    if (timelineBytes.size() > 1) {
      lines.add("  timeline  " + timeline());
    }
    if (leftBytes != null) {
      lines.add(
          "  shared    the job left "
              + new Size(leftBytes)
              + " in tmpfs files or SysV segments on this node");
    }
    lines.add("  next time " + advice());
    return lines;
  }

  /** The report in one line, for the further nodes of a step. */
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
            + " without file cache (which took up to "
            + new Size(mostCacheBytes)
            + ", sampled)";
    return peakBytes == null ? need : new Size(peakBytes) + " by the kernel; " + need;
  }

  private String timeline() {
    long top =
        Math.max(Math.max(1, Collections.max(timelineBytes)), limit == null ? 0 : limit.bytes());
    StringBuilder bars = new StringBuilder();
    for (long bytes : timelineBytes) {
      bars.append(BARS.charAt((int) Math.round((BARS.length() - 1.0) * bytes / top)));
    }
    return bars
        + " (sampled; "
        + duration((double) timelineSeconds)
        + " a bar, full is "
        + new Size(top)
        + ")";
  }

  private String advice() {
    if (hadKill) {
      return "memory ran out, so the real need is higher than the peak and unknown; the message about the kill says what to change";
    }
    long steps = (long) Math.ceil(needBytes * HEADROOM / (ADVICE_STEP_MIB << 20));
    long mebibytes = Math.max(2, steps) * ADVICE_STEP_MIB;
    String size = mebibytes < 10 * 1024 ? mebibytes + "M" : (mebibytes + 1023) / 1024 + "G";
    boolean followsAllocation =
        limit == null || EnumSet.of(LimitKind.STEP, LimitKind.JOB).contains(limit.toLimit().kind());
    if (!followsAllocation && limit != null && mebibytes << 20 > limit.bytes()) {
      return "this is close to "
          + Limit.name(limit.toLimit().kind())
          + ", which asking Slurm for more memory will not raise";
    }
    return "ask for --mem=" + size + (nodes > 1 ? " (going by this node)" : "");
  }

  private static String duration(double seconds) {
    long tenths = Math.round(seconds * 10);
    if (seconds < 100) {
      return tenths / 10 + (tenths % 10 == 0 ? "" : "." + tenths % 10) + " s";
    }
    long minutes = Math.round(seconds / 60);
    return minutes < 100 ? minutes + " min" : minutes / 60 + " h " + minutes % 60 + " min";
  }
}

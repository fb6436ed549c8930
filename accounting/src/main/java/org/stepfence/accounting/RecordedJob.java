package org.stepfence.accounting;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.stepfence.api.JobEnd;

/**
 * One run of a job, put together from its records. It keeps little of each, so there may be any
 * number.
 */
final class RecordedJob {
  final long uid;
  final long run;
  private final Map<String, NodeUse> nodes = new LinkedHashMap<>();
  private final boolean asOneStep;
  private final List<JobDigest.Named> earlier;
  private @Nullable JobSummary gathered;
  private boolean hasScript;
  private int stepsWithoutJobsFigures;
  private boolean firstRelease;
  private String name;
  private Instant start = Instant.MAX;
  private Instant end = Instant.MIN;
  private int nodeCount = 1;

  RecordedJob(Entry first, boolean asOneStep, List<JobDigest.Named> earlier) {
    this.earlier = earlier;
    this.uid = first.uid();
    this.run = runOf(first);
    this.name = first.shownJob();
    this.asOneStep = asOneStep;
  }

  void add(Entry entry) {
    name = Objects.requireNonNullElse(entry.jobName(), name);
    end = Instant.parse(entry.time());
    Instant began = end;
    if (entry instanceof StepRecord step) {
      began = end.minusMillis((long) (step.seconds() * 1000));
      gathered = step.summary() == null || asOneStep ? gathered : step.summary();
      hasScript |= step.wholeJob();
      stepsWithoutJobsFigures +=
          step.jobDemand() == null && step.isMeasured() && !asOneStep ? 1 : 0;
      firstRelease |= step.jobInfo() == null;
      boolean alone = asOneStep && !step.wholeJob();
      int ofJob = alone || step.jobInfo() == null ? 0 : step.jobInfo().nodes();
      nodeCount = Math.max(nodeCount, Math.max(step.nodes(), ofJob));
      nodes.merge(step.node(), alone ? NodeUse.ofStep(step) : NodeUse.ofJob(step), NodeUse::plus);
    } else {
      nodes.merge(entry.node(), NodeUse.ofKill((KillRecord) entry), NodeUse::plus);
    }
    start = began.isBefore(start) ? began : start;
  }

  static long runOf(Entry entry) {
    return entry.jobInfo() == null ? 0 : entry.jobInfo().restarts();
  }

  String name() {
    return name;
  }

  /** Whether these records, or a summary among them, cover all its nodes. */
  boolean isWhole() {
    return gathered != null || nodes.size() >= nodeCount;
  }

  JobDigest.Named digest() {
    // A step's end is not its job's, which may still run.
    JobSummary summary = summary();
    boolean hasEnded = summary.total().outcomeOrUnknown().ofJob();
    return new JobDigest.Named(
        name, JobDigest.of(summary), hasEnded ? null : JobEnd.UNKNOWN.name(), earlier);
  }

  JobSummary summary() {
    if (gathered != null && nodes.size() < nodeCount) {
      return gathered;
    }
    List<NodeUse> uses = new ArrayList<>(nodes.values());
    uses.sort(Comparator.comparing(use -> !use.hasScript()));
    return JobSummary.of(
        asOneStep && !hasScript ? JobSummary.Scope.STEP : JobSummary.Scope.JOB,
        Duration.between(start, end).toMillis() / 1e3,
        nodeCount,
        uses,
        new JobSummary.Missing(List.of(), Math.max(0, nodeCount - nodes.size()), doubt()));
  }

  // Only the script's record shows what the steps on its node needed together.
  private @Nullable String doubt() {
    if (hasScript || stepsWithoutJobsFigures <= (firstRelease ? 1 : 0)) {
      return null;
    }
    return firstRelease
        ? "these older records do not show what its steps needed together"
        : "the job has not ended, or its script's record is lost";
  }
}

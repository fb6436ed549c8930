package org.stepfence.accounting;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.stepfence.api.JobEnd;

/**
 * A job, or one step, on all its nodes. Its size does not grow with them.
 *
 * @param nodes how many it had
 * @param fullest the nodes that needed most, the fullest first
 * @param answered how many nodes gave figures
 * @param total the largest figures of any node, with the sums of CPUs, CPU time and kills
 * @param allNeedBytes the sum over the nodes that were measured
 * @param allAskedBytes likewise
 * @param missing the first of the {@code missingCount} nodes whose figures matter and did not come
 * @param takesSizedJobs whether all its nodes said so, as in a {@link JobInfo}
 */
public record JobSummary(
    double seconds,
    int nodes,
    int answered,
    List<Node> fullest,
    NodeUse total,
    long allNeedBytes,
    long allAskedBytes,
    List<String> missing,
    int missingCount,
    MemoryAdvice advice,
    @Nullable Boolean takesSizedJobs) {
  private static final int MOST_NODES = 4;
  private static final int MOST_MISSING = 8;

  /** Whose memory option the advice is about. */
  public enum Scope {
    JOB(""),
    /** A job that srun started by itself. */
    SRUN_JOB(" on this srun"),
    STEP(" on this srun");

    final String where;

    Scope(String where) {
      this.where = where;
    }
  }

  /** One node's line. */
  public record Node(String name, long needBytes, @Nullable Long peakBytes) {}

  /**
   * The nodes whose figures matter and did not come.
   *
   * @param names those whose names are known
   * @param doubt any other reason why the figures may not cover all of the job
   */
  public record Missing(List<String> names, int count, @Nullable String doubt) {}

  /** The first of the uses is the one that knows the job best. */
  public static JobSummary of(
      Scope scope, double seconds, int nodeCount, List<NodeUse> uses, Missing missing) {
    List<Node> measured = new ArrayList<>();
    long need = 0;
    long asked = 0;
    for (NodeUse use : uses) {
      if (use.needBytes() != null) {
        measured.add(new Node(use.node(), use.needBytes(), use.peakBytes()));
        need += use.needBytes();
        asked += use.askedBytes();
      }
    }
    measured.sort(Comparator.comparingLong(Node::needBytes).reversed());
    NodeUse total = total(uses);
    return new JobSummary(
        seconds,
        Math.max(nodeCount, uses.size()),
        measured.size(),
        measured.stream().limit(MOST_NODES).toList(),
        total,
        need,
        asked,
        missing.names().stream().limit(MOST_MISSING).toList(),
        missing.count(),
        new Adviser(scope, uses, total).advice(missing),
        (uses.size() >= nodeCount
                && uses.stream()
                    .allMatch(use -> use.job() != null && use.job().takesSizedJobs() != null))
            ? true
            : null);
  }

  /** The option to give next time, if a figure is safe. */
  public @Nullable MemoryRequest advisedRequest() {
    return advice.request();
  }

  /** The option that would have been enough for this step, if its job finished well. */
  public static @Nullable MemoryRequest enoughFor(StepRecord step) {
    NodeUse use = NodeUse.ofJob(step.with(Outcome.NONE.ended(JobEnd.COMPLETED, true, null, null)));
    return new Adviser(Scope.JOB, List.of(use), use)
        .advice(new Missing(List.of(), 0, null))
        .request();
  }

  private static NodeUse total(List<NodeUse> uses) {
    NodeUse all = uses.stream().reduce(NodeUse::plus).orElseThrow();
    NodeUse most =
        Collections.max(
            uses,
            Comparator.comparingLong(use -> Objects.requireNonNullElse(use.needBytes(), -1L)));
    boolean timed = uses.stream().allMatch(use -> use.cpuSeconds() != null);
    return new NodeUse(
        most.node(),
        uses.get(0).job(),
        most.limit(),
        most.askedBytes(),
        all.needBytes(),
        most.peakBytes(),
        all.wantedBytes(),
        timed
            ? uses.stream().mapToDouble(use -> Objects.requireNonNull(use.cpuSeconds())).sum()
            : null,
        all.hasScript(),
        uses.stream().mapToInt(NodeUse::cpus).sum(),
        all.kills(),
        all.hadKill(),
        all.killLimits(),
        all.steps(),
        all.watchOnly(),
        all.outcome(),
        all.sizesItself(),
        all.hugePageBytes(),
        all.alertPercent(),
        all.stepsNameMemory());
  }

  /** Without the figure of an older summary, which was given with no look at how the job ended. */
  MemoryAdvice trustedAdvice() {
    return total.outcome() != null || !advice.verdict().equals(MemoryAdvice.ENOUGH)
        ? advice
        : MemoryAdvice.noFigure(Outcome.UNRECORDED.doubt());
  }
}

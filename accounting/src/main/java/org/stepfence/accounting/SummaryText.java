package org.stepfence.accounting;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.stepfence.api.Size;
import org.stepfence.spi.Text;

/** A summary as a user is told it: never more than a screenful. */
public final class SummaryText {
  private SummaryText() {}

  /**
   * The report of a whole job. {@code script} is the record of its batch step, or of the srun that
   * was the job.
   */
  public static List<String> ofJob(String job, JobSummary summary, @Nullable StepRecord script) {
    NodeUse total = summary.total();
    boolean several = summary.nodes() > 1;
    List<String> lines = new ArrayList<>();
    lines.add(
        "job "
            + job
            + ": memory report after "
            + Words.duration(summary.seconds())
            + ", for the whole job on "
            + (several ? summary.nodes() + " nodes" : total.node()));
    JobInfo info = total.job();
    if (info != null && info.request() != null) {
      lines.add(
          Words.row(
              "asked", Objects.requireNonNullElse(info.submitted(), info.request()).toString()));
    }
    if (total.limit() != null) {
      lines.add(Words.row("limit", total.limit().text() + (several ? " on " + total.node() : "")));
    }
    if (several || script == null || !script.wholeJob()) {
      lines.addAll(nodes(summary));
    } else {
      lines.addAll(script.memoryLines());
    }
    for (StepUse step : total.steps()) {
      if (step.isSrun()) {
        lines.add(Words.row("step " + step.step(), step.text(several)));
      }
    }
    if (total.cpuSeconds() != null) {
      lines.add(
          Words.row("CPU", Words.cpuUse(total.cpuSeconds(), summary.seconds(), total.cpus())));
    }
    lines.addAll(
        troubles(
            total, step -> "step " + step.step() + (several ? " on " + step.node() : "") + ": "));
    if (script != null) {
      script
          .timeline()
          .ifPresent(
              bars ->
                  lines.add(Words.row("timeline", bars + (several ? " on " + script.node() : ""))));
    }
    lines.addAll(ending(summary));
    return lines;
  }

  /** The report of one srun, whose first node made this record. */
  public static List<String> ofStep(StepRecord first, JobSummary summary) {
    List<String> lines = new ArrayList<>(first.figures());
    if (summary.nodes() > 1) {
      lines.addAll(nodes(summary));
    }
    lines.addAll(
        troubles(summary.total(), step -> summary.nodes() > 1 ? "on " + step.node() + ", " : ""));
    lines.addAll(ending(summary));
    return lines;
  }

  private static List<String> nodes(JobSummary summary) {
    List<String> lines = new ArrayList<>();
    for (JobSummary.Node node : summary.fullest()) {
      lines.add(
          Words.row(
              node.name(), "needed about " + new Size(node.needBytes()) + " without file cache"));
    }
    int others = summary.answered() - summary.fullest().size();
    if (others > 0) {
      lines.add(
          Words.row("", "and " + Text.count(others, "other node") + " needed no more than that"));
    }
    return lines;
  }

  static List<String> troubles(NodeUse total, Function<StepUse, String> where) {
    List<String> lines = new ArrayList<>();
    if (total.hadKill()) {
      lines.add(
          Words.row(
              "killed",
              (total.kills() == 0 ? "a process" : Text.count(total.kills(), "process"))
                  + ", for memory"
                  + total.killLimits().stream()
                      .map(limit -> ", at " + limit.text())
                      .collect(Collectors.joining())));
    }
    if (total.hugePageBytes() > 0) {
      lines.add(
          Words.row(
              "also",
              new Size(total.hugePageBytes()) + " of huge pages outside the limit (sampled)"));
    }
    // The script's figures cover its steps, so a step is named rather than the script.
    List<StepUse> steps =
        total.steps().stream().sorted(Comparator.comparing(step -> !step.isSrun())).toList();
    for (StepUse step : steps) {
      if (step.demand().thrashing() != null) {
        lines.add(Words.row("thrashing", where.apply(step) + step.demand().thrashing().text()));
        break;
      }
    }
    for (StepUse step : steps) {
      if (step.demand().competingThreads() != null) {
        lines.add(
            Words.row(
                "threads",
                where.apply(step)
                    + Words.competition(step.demand().competingThreads(), step.cpus())));
        break;
      }
    }
    if (total.watchOnly() != null) {
      lines.addAll(total.watchOnly().lines());
    }
    return lines;
  }

  static List<String> ending(JobSummary summary) {
    List<String> lines = new ArrayList<>();
    if (summary.missingCount() > 0) {
      lines.add(
          Words.row(
              "missing",
              summary.missing().isEmpty()
                  ? "there are no figures here for " + Text.count(summary.missingCount(), "node")
                  : Words.some(summary.missing(), summary.missingCount())
                      + " did not answer, or ran no step"));
    }
    summary
        .total()
        .outcomeOrUnknown()
        .text()
        .ifPresent(text -> lines.add(Words.row("ended", text)));
    lines.add(Words.row("next time", summary.advice().text()));
    return lines;
  }
}

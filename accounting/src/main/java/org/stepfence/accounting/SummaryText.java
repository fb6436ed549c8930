package org.stepfence.accounting;

import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.function.Function;
import java.util.function.UnaryOperator;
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
    UnaryOperator<String> on = node -> several ? " on " + node : "";
    String where =
        ", for the whole job on " + (several ? summary.nodes() + " nodes" : total.node());
    Rows rows =
        new Rows(
            "job " + job + ": memory report after " + Rows.duration(summary.seconds()) + where);
    JobInfo info = total.job();
    if (info != null && info.request() != null) {
      rows.add("asked", Objects.requireNonNullElse(info.submitted(), info.request()).toString());
    }
    if (info != null && info.sized() != null) {
      rows.add("reserved", info.sized().text());
    }
    if (total.limit() != null) {
      rows.add("limit", total.limit().text() + on.apply(total.node()));
    }
    if (several || script == null || !script.wholeJob()) {
      nodes(rows, summary);
    } else {
      script.addMemory(rows);
    }
    for (StepUse step : total.steps()) {
      if (step.isSrun()) {
        rows.add("step " + step.step(), step.text() + on.apply(step.node()));
      }
    }
    rows.addCpu(total.cpuSeconds(), summary.seconds(), total.cpus());
    troubles(rows, total, step -> "step " + step.step() + on.apply(step.node()) + ": ");
    if (script != null) {
      script.addTimeline(rows, on.apply(script.node()));
    }
    return ending(rows, summary);
  }

  /** The report of one srun, whose first node made this record. */
  public static List<String> ofStep(StepRecord first, JobSummary summary) {
    Rows rows = first.figures();
    if (summary.nodes() > 1) {
      nodes(rows, summary);
    }
    troubles(rows, summary.total(), step -> summary.nodes() > 1 ? "on " + step.node() + ", " : "");
    return ending(rows, summary);
  }

  private static void nodes(Rows rows, JobSummary summary) {
    summary.fullest().forEach(node -> rows.add(node.name(), Rows.need(node.needBytes())));
    int others = summary.answered() - summary.fullest().size();
    if (others > 0) {
      rows.add("", "and " + Text.count(others, "other node") + " needed no more than that");
    }
  }

  static void troubles(Rows rows, NodeUse total, Function<StepUse, String> where) {
    Outcome outcome = total.outcomeOrUnknown();
    if (total.hadKill()) {
      StringJoiner text = new StringJoiner(", ");
      text.add(total.kills() == 0 ? "a process" : Text.count(total.kills(), "process"));
      text.add("for memory");
      total.killLimits().forEach(limit -> text.add("at " + limit.text()));
      rows.add("killed", text + outcome.whoseKills(total.kills()));
    }
    if (outcome.borrowedBytes() > 0) {
      rows.add("loan", outcome.loan(total.watchOnly() != null));
    }
    if (total.hugePageBytes() > 0) {
      rows.add(
          "also", new Size(total.hugePageBytes()) + " of huge pages outside the limit (sampled)");
    }
    // The script's figures cover its steps, so a step is named rather than the script.
    List<StepUse> steps =
        total.steps().stream().sorted(Comparator.comparing(step -> !step.isSrun())).toList();
    for (StepUse step : steps) {
      if (step.demand().thrashing() != null) {
        rows.add("thrashing", where.apply(step) + step.demand().thrashing().text());
        break;
      }
    }
    for (StepUse step : steps) {
      if (step.demand().competingThreads() != null) {
        rows.add(
            "threads",
            where.apply(step)
                + "about "
                + step.demand().competingThreads()
                + " competed for "
                + Text.count(step.cpus(), "CPU")
                + "; start fewer threads or processes, or ask for more CPUs");
        break;
      }
    }
    if (total.watchOnly() != null) {
      total.watchOnly().addTo(rows);
    }
  }

  static List<String> ending(Rows rows, JobSummary summary) {
    int unnamed = summary.missingCount() - summary.missing().size();
    if (summary.missingCount() > 0 && !summary.missing().isEmpty()) {
      String more = unnamed > 0 ? " and " + unnamed + " more" : "";
      rows.add(
          "missing",
          String.join(", ", summary.missing()) + more + " did not answer, or ran no step");
    } else if (unnamed > 0) {
      rows.add("missing", "there are no figures here for " + Text.count(unnamed, "node"));
    }
    rows.addEnd(summary.total().outcomeOrUnknown());
    rows.add("next time", summary.trustedAdvice().text());
    return rows.lines;
  }
}

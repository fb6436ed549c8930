package org.stepfence.cli;

import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import java.util.stream.Stream;
import org.stepfence.proctrack.query.Explanation;
import org.stepfence.proctrack.query.Status;

/** An explanation as tables of limits and rules. */
final class ExplanationText {
  private ExplanationText() {}

  static List<String> lines(Explanation explanation) {
    return explanation.jobs().stream().flatMap(job -> lines(job).stream()).toList();
  }

  private static List<String> lines(Explanation.Job job) {
    List<String> lines = new ArrayList<>();
    lines.add(
        (job.id() == null ? "A job" : "Job " + job.name())
            + " of "
            + Status.user(job.user(), job.uid())
            + " on "
            + job.node()
            + ":");
    Table limits = new Table("lrl");
    for (Explanation.Level level : job.levels()) {
      limits.add(
          Stream.concat(Stream.of("  " + name(level)), level.columns().stream())
              .toArray(String[]::new));
    }
    lines.addAll(limits.lines());
    lines.add(job.rules().isEmpty() ? "No line of the config applies." : "Rules that apply:");
    Table rules = new Table("ll");
    job.rules().forEach(rule -> rules.add("  " + rule.key() + "=" + rule.value(), rule.origin()));
    lines.addAll(rules.lines());
    if (!job.enforced()) {
      lines.add("Note: with Enforce=no, limits and refusals are only recorded.");
    }
    job.notes().forEach(note -> lines.add("Note: " + note));
    if (job.refusal() != null) {
      lines.add("Refused: " + job.refusal());
    }
    return lines;
  }

  private static String name(Explanation.Level level) {
    List<Integer> ranks = level.ranks();
    if (ranks != null) {
      return (ranks.size() == 1 ? "  task " : "  tasks ") + ranges(ranks);
    }
    return level.level() + (level.step() == null ? "" : " " + level.step());
  }

  // Not an IdSet, since ranks go far beyond its largest id.
  private static String ranges(List<Integer> ranks) {
    StringJoiner ranges = new StringJoiner(",");
    for (int first = 0, last = 0; first < ranks.size(); first = ++last) {
      while (last + 1 < ranks.size() && ranks.get(last + 1) == ranks.get(last) + 1) {
        last++;
      }
      ranges.add(ranks.get(first) + (last == first ? "" : "-" + ranks.get(last)));
    }
    return ranges.toString();
  }
}

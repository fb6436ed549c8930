package org.stepfence.cli;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;
import org.stepfence.accounting.UseRecord;
import org.stepfence.api.Size;
import org.stepfence.proctrack.query.Status;

/** The status as an indented table. */
final class StatusText {
  private static final int BAR_WIDTH = 10;

  private final Table table = new Table("lrrrllrl");

  private StatusText() {}

  static List<String> lines(Status status) {
    StatusText text = new StatusText();
    text.table.add("LEVEL", "LIMIT", "USED", "CACHE", "USAGE", "CPUSET", "PROCS");
    List<Status.Node> busy =
        status.nodes().stream().filter(node -> !node.users().isEmpty()).toList();
    busy.forEach(text::node);
    List<String> lines = new ArrayList<>(busy.isEmpty() ? List.of("No jobs.") : text.table.lines());
    lines.addAll(status.leftoverLines());
    if (status.configError() != null) {
      lines.add("warning: " + status.configError());
    }
    return lines;
  }

  private void node(Status.Node node) {
    row("node " + node.name(), node.fence(), "");
    for (Status.User user : node.users()) {
      Status.Figures fence = user.fence();
      row(
          "  user " + Status.user(user.name(), user.uid()),
          fence,
          fence != null && fence.cgroup() == null ? "sum of the jobs" : "");
      user.jobs().forEach(this::job);
    }
  }

  private void job(Status.Job job) {
    Status.Figures fence = job.fence();
    UseRecord use = fence == null ? null : fence.use();
    List<String> notes = new ArrayList<>(use == null ? List.of() : use.unusualParts());
    if (job.allocatedBytes() != null && job.borrowedBytes() != null) {
      notes.add(
          0,
          (job.borrowedBytes() == 0 ? "may borrow" : "borrows " + new Size(job.borrowedBytes()))
              + " beyond its "
              + new Size(job.allocatedBytes()));
    }
    row("    job " + job.name(), fence, job.enforced() ? String.join(", ", notes) : "Enforce=no");
    for (Status.Step step : job.steps()) {
      StringJoiner marks = new StringJoiner(", ");
      if (step.frozen()) {
        marks.add("frozen");
      }
      if (step.thrashing()) {
        marks.add("thrashing");
      }
      if (step.orphaned()) {
        marks.add("slurmstepd is gone");
      }
      row("      step " + step.id(), step.fence(), marks.toString());
      step.tasks().forEach(task -> row("        task " + task.rank(), task.fence(), ""));
    }
  }

  private void row(String level, Status.@Nullable Figures fence, String note) {
    if (fence == null) {
      table.add(level, "-", "-", "-", "", "-", "-", note);
      return;
    }
    Long limit = fence.limitBytes();
    table.add(
        level,
        limit == null ? "none" : new Size(limit).toString(),
        new Size(fence.usedBytes()).toString(),
        new Size(fence.cacheBytes()).toString(),
        limit == null ? "" : bar(fence.unreclaimableBytes(), fence.usedBytes(), limit),
        Objects.requireNonNullElse(fence.cpuset(), "-"),
        Integer.toString(fence.processes()),
        note);
  }

  static String bar(long unreclaimable, long used, long limit) {
    double whole = Math.max(1, limit);
    int filled = (int) Math.min(BAR_WIDTH, Math.round(BAR_WIDTH * (used / whole)));
    int solid = (int) Math.min(filled, Math.round(BAR_WIDTH * (unreclaimable / whole)));
    return String.format(
        Locale.ROOT,
        "[%s] %3d%%",
        "#".repeat(solid) + "+".repeat(filled - solid) + ".".repeat(BAR_WIDTH - filled),
        Math.round(100 * (used / whole)));
  }
}

package org.stepfence.cli;

import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import org.stepfence.accounting.Entry;
import org.stepfence.accounting.LimitRecord;
import org.stepfence.accounting.waste.History;
import org.stepfence.accounting.waste.Needs;
import org.stepfence.accounting.waste.WasteReport;
import org.stepfence.accounting.waste.WasteReport.Grouping;
import org.stepfence.api.Size;
import org.stepfence.spi.Text;

/** {@code stepfence report --since}. */
record ManyJobsReport(Output output, PastJobs past, Grouping by) {
  private static final String KILL_ROW = "%-19s  %-14s  %-14s  %9s  %9s  %s";

  void print(boolean kills, boolean asJson) {
    if (kills) {
      printKills(past.history(), asJson);
    } else {
      WasteReport report = WasteReport.of(past.history(), past.source());
      output.lines(asJson ? List.of(Json.line(report)) : lines(report));
    }
  }

  /** A report by name has further columns, of which the first follows the name. */
  private void addRow(Table table, List<String> cells, List<String> further) {
    List<String> row = new ArrayList<>(cells);
    if (by == Grouping.NAME) {
      row.addAll(row.size() - 1, further.subList(1, further.size()));
      row.add(1, further.get(0));
    }
    table.add(row.toArray(String[]::new));
  }

  private static List<String> further(WasteReport.Group group) {
    Needs needs = group.needs();
    return needs == null
        ? List.of()
        : List.of(
            String.valueOf(group.user()),
            sizeOrDash(needs.spread().medianBytes()),
            sizeOrDash(needs.spread().p95Bytes()),
            sizeOrDash(needs.spread().highestBytes()),
            needs.cell());
  }

  private List<String> lines(WasteReport report) {
    long jobs = report.groups().stream().mapToLong(WasteReport.Group::jobs).sum();
    List<String> lines = new ArrayList<>();
    String counted = by == Grouping.NODE ? ", counting a job once for each of its nodes:" : ":";
    lines.add(past.scope(jobs) + (jobs == 0 ? "." : counted));
    if (jobs > 0) {
      Table table = new Table(by == Grouping.NAME ? "llrrrrrrrrll" : "lrrrrrl");
      addRow(
          table,
          List.of(by.name(), "JOBS", "ASKED", "NEEDED", "UNUSED GiB-h", "KILLS", "NEEDED OF ASKED"),
          List.of("USER", "MEDIAN", "95%", "HIGHEST", "ASK FOR"));
      for (WasteReport.Group group : report.groups()) {
        boolean measured = group.askedBytes() > 0;
        // Jobs that ended within a second have no hours to be weighed by.
        double share =
            group.askedGibHours() > 0
                ? 1 - group.unusedGibHours() / group.askedGibHours()
                : (double) group.needBytes() / Math.max(1, group.askedBytes());
        long permille = Math.round(1000 * share);
        addRow(
            table,
            List.of(
                group.name(),
                Long.toString(group.jobs()),
                measured ? new Size(group.askedBytes()).toString() : "-",
                measured ? new Size(group.needBytes()).toString() : "-",
                Table.hours(group.unusedGibHours()),
                Long.toString(group.kills()),
                measured && group.finishedJobs() > 0
                    ? StatusText.bar(permille, permille, 1000)
                    : ""),
            further(group));
      }
      lines.addAll(table.lines());
      if (report.groups().stream()
          .map(WasteReport.Group::needs)
          .anyMatch(needs -> needs != null && needs.isInDoubt())) {
        lines.add(
            "A request with a question mark may not be enough next time; 'stepfence advise' says why, and adds the runs whose names differ only in numbers.");
      }
      long unfinished =
          jobs - report.groups().stream().mapToLong(WasteReport.Group::finishedJobs).sum();
      if (unfinished > 0) {
        lines.add(
            "The last column and the unused memory leave out "
                + Text.count(unfinished, "job")
                + " not known to have finished well.");
      }
    }
    lines.addAll(PastJobs.notes(report.measuredBy()));
    long gaveWay = report.groups().stream().mapToLong(WasteReport.Group::gaveWayJobs).sum();
    if (gaveWay > 0) {
      lines.add(
          Text.count(gaveWay, "job") + " gave way to other jobs, which KILLS does not count.");
    }
    long saved = report.groups().stream().mapToLong(WasteReport.Group::savedJobs).sum();
    if (saved > 0) {
      lines.add(
          "Lending saved " + Text.count(saved, "job") + " that needed more than was asked for.");
    }
    for (WasteReport.Rule rule : report.watchOnly()) {
      lines.add(
          "With Enforce=yes, "
              + rule.rule()
              + " would have "
              + rule.verdict()
              + " "
              + Text.count(rule.jobs(), "job")
              + ": "
              + String.join(", ", rule.firstJobs())
              + (rule.jobs() == rule.firstJobs().size()
                  ? ""
                  : rule.verdict().equals("saved")
                      ? ", and more"
                      : ", and more that --kills lists"));
    }
    return lines;
  }

  // There may be any number, so the columns have fixed widths.
  private void printKills(History history, boolean asJson) {
    if (!asJson) {
      output.unflushed(KILL_ROW.formatted("ENDED", "JOB", by, "ASKED", "NEEDED", "WHAT HAPPENED"));
    }
    WasteReport.forEachKilled(history, job -> output.unflushed(asJson ? Json.line(job) : row(job)));
    output.lines(List.of());
  }

  private static String sizeOrDash(long bytes) {
    return bytes == 0 ? "-" : new Size(bytes).toString();
  }

  private static String row(WasteReport.KilledJob job) {
    StringJoiner fate = new StringJoiner("; ");
    if (job.limit() != null && job.kills() > 0) {
      fate.add(Text.count(job.kills(), "kill") + " at " + LimitRecord.nameOf(job.limit()));
    }
    if (job.limit() != null && job.gaveWay()) {
      fate.add("gave way" + (job.kills() > 0 ? "" : " at " + LimitRecord.nameOf(job.limit())));
    }
    if (job.wouldRefuse()) {
      fate.add("would have been refused by --fence-min-task-mem");
    }
    if (job.wouldKill() != null) {
      fate.add("would have been killed by " + job.wouldKill());
    }
    return KILL_ROW.formatted(
        Entry.local(job.ended()),
        job.job(),
        job.group(),
        sizeOrDash(job.askedBytes()),
        sizeOrDash(job.needBytes()),
        fate);
  }
}

package org.stepfence.cli;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.StringJoiner;
import org.stepfence.accounting.LimitRecord;
import org.stepfence.accounting.waste.History;
import org.stepfence.accounting.waste.WasteReport;
import org.stepfence.accounting.waste.WasteReport.Grouping;
import org.stepfence.api.Size;
import org.stepfence.spi.Text;

/**
 * {@code stepfence report --since}: from Slurm's accounting if any job there has our comment, and
 * else from the records.
 */
record ManyJobsReport(
    CommandContext here, Output output, RecordSource records, Instant since, Grouping by) {
  private static final String KILL_ROW = "%-20s  %-14s  %-14s  %9s  %9s  %s";

  void print(boolean kills, boolean asJson) {
    try {
      Optional<History> accounted = records.isGiven() ? Optional.empty() : accounted();
      History history = accounted.orElseGet(this::recorded);
      if (kills) {
        printKills(history, asJson);
      } else {
        WasteReport report = WasteReport.of(history, accounted.isPresent() ? "sacct" : "records");
        String source = accounted.isPresent() ? "Slurm's accounting" : records.name();
        output.lines(asJson ? List.of(Json.line(report)) : lines(report, source));
      }
    } catch (UncheckedIOException e) {
      throw Exit.FAILED.because("cannot sum up the jobs since " + since + ": " + e.getMessage());
    }
  }

  private Optional<History> accounted() {
    History history = new History(by, since, here.accounts()::userName);
    OptionalLong user = here.uid() == 0 ? OptionalLong.empty() : OptionalLong.of(here.uid());
    try {
      long uncommented = history.addComments(here.node().accounting(), user);
      if (!history.isEmpty() && uncommented > 0) {
        output.warn(
            "left out "
                + Text.count(uncommented, "job")
                + " without our AdminComment; --records reads the nodes' records instead");
      }
      return history.isEmpty() ? Optional.empty() : Optional.of(history);
    } catch (IOException e) {
      if (here.slurm().conf().mentions("AccountingStorageType", "accounting_storage/slurmdbd")) {
        output.warn("only this machine's jobs are counted, since " + e.getMessage());
      }
      return Optional.empty();
    }
  }

  private History recorded() {
    History history = new History(by, since, here.accounts()::userName);
    if (!records.read(history::addRecords)) {
      throw Lookup.needsService(
          "sum up your jobs",
          "and none of them has our summary in Slurm's accounting, which needs AdminComment=yes");
    }
    return history;
  }

  private List<String> lines(WasteReport report, String source) {
    long jobs = report.groups().stream().mapToLong(WasteReport.Group::jobs).sum();
    List<String> lines = new ArrayList<>();
    lines.add(
        Text.count(jobs, "job")
            + " since "
            + report.since()
            + ", from "
            + source
            + (jobs == 0 ? "." : ":"));
    if (jobs > 0) {
      Table table = new Table("lrrrrrl");
      table.add(by.name(), "JOBS", "ASKED", "NEEDED", "UNUSED GiB-h", "KILLS", "NEEDED OF ASKED");
      for (WasteReport.Group group : report.groups()) {
        boolean measured = group.askedBytes() > 0;
        // Jobs that ended within a second have no hours to be weighed by.
        double share =
            group.askedGibHours() > 0
                ? 1 - group.unusedGibHours() / group.askedGibHours()
                : (double) group.needBytes() / Math.max(1, group.askedBytes());
        long permille = Math.round(1000 * share);
        table.add(
            group.name(),
            Long.toString(group.jobs()),
            measured ? new Size(group.askedBytes()).toString() : "-",
            measured ? new Size(group.needBytes()).toString() : "-",
            String.format(
                Locale.ROOT, group.unusedGibHours() < 10 ? "%.3f" : "%.0f", group.unusedGibHours()),
            Long.toString(group.kills()),
            measured && group.finishedJobs() > 0 ? StatusText.bar(permille, permille, 1000) : "");
      }
      lines.addAll(table.lines());
      long unfinished =
          jobs - report.groups().stream().mapToLong(WasteReport.Group::finishedJobs).sum();
      if (unfinished > 0) {
        lines.add(
            "The last column and the unused memory leave out "
                + Text.count(unfinished, "job")
                + " not known to have finished well.");
      }
    }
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
        job.ended(),
        job.job(),
        job.group(),
        sizeOrDash(job.askedBytes()),
        sizeOrDash(job.needBytes()),
        fate);
  }
}

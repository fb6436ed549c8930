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
import org.stepfence.accounting.waste.Waste;
import org.stepfence.accounting.waste.WasteReport;
import org.stepfence.accounting.waste.WasteReport.Grouping;
import org.stepfence.api.Size;
import org.stepfence.spi.Text;

/**
 * {@code stepfence report --since}: from Slurm's accounting if any job there has our comment, and
 * else from the records.
 */
record ManyJobsReport(Main main, RecordSource records, Instant since, Grouping by) {
  private static final String KILL_ROW = "%-20s  %-14s  %-14s  %9s  %9s  %s";

  void print(boolean kills, boolean asJson) {
    try {
      Optional<Waste> accounted = records.isGiven() ? Optional.empty() : accounted();
      Waste waste = accounted.orElseGet(this::recorded);
      if (kills) {
        printKills(waste, asJson);
        return;
      }
      WasteReport report = waste.report(accounted.isPresent() ? "sacct" : "records");
      if (asJson) {
        main.output().json(report);
      } else {
        main.output()
            .lines(lines(report, accounted.isPresent() ? "Slurm's accounting" : records.name()));
      }
    } catch (UncheckedIOException e) {
      throw new CommandException(
          Exit.FAILED, "cannot sum up the jobs since " + since + ": " + e.getMessage());
    }
  }

  private Waste empty() {
    return new Waste(by, since, main.context().accounts()::userName);
  }

  private Optional<Waste> accounted() {
    long caller = main.context().uid();
    Waste waste = empty();
    try {
      main.context()
          .node()
          .accounting()
          .accountedSince(
              since, caller == 0 ? OptionalLong.empty() : OptionalLong.of(caller), waste::add);
      if (!waste.isEmpty() && waste.uncommented() > 0) {
        main.output()
            .complain(
                "warning: left out "
                    + Text.count(waste.uncommented(), "job")
                    + " without our AdminComment; --records reads the nodes' records instead");
      }
      return waste.isEmpty() ? Optional.empty() : Optional.of(waste);
    } catch (IOException e) {
      if (main.context()
          .slurm()
          .conf()
          .mentions("AccountingStorageType", "accounting_storage/slurmdbd")) {
        main.output()
            .complain("warning: only this machine's jobs are counted, since " + e.getMessage());
      }
      return Optional.empty();
    }
  }

  private Waste recorded() {
    Waste waste = empty();
    if (!records.read(waste::addRecords)) {
      throw new Lookup(main, "sum up your jobs")
          .needsService(
              "and none of them has our summary in Slurm's accounting, which needs AdminComment=yes");
    }
    records.warnOfUnreadable(waste.unreadable());
    return waste;
  }

  private List<String> lines(WasteReport report, String source) {
    long jobs = report.groups().stream().mapToLong(WasteReport.Group::jobs).sum();
    List<String> lines =
        new ArrayList<>(
            List.of(
                Text.count(jobs, "job")
                    + " since "
                    + report.since()
                    + ", from "
                    + source
                    + (jobs == 0 ? "." : ":")));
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
              + (rule.jobs() > rule.firstJobs().size() ? ", and more that --kills lists" : ""));
    }
    return lines;
  }

  // There may be any number, so the columns have fixed widths.
  private void printKills(Waste waste, boolean asJson) {
    Output output = main.output();
    if (!asJson) {
      output.unflushed(
          String.format(
              Locale.ROOT,
              KILL_ROW,
              "ENDED",
              "JOB",
              by.name(),
              "ASKED",
              "NEEDED",
              "WHAT HAPPENED"));
    }
    waste.forEachKilled(
        job ->
            output.unflushed(
                asJson
                    ? Json.line(job)
                    : String.format(
                        Locale.ROOT,
                        KILL_ROW,
                        job.ended(),
                        job.job(),
                        job.group(),
                        sizeOrDash(job.askedBytes()),
                        sizeOrDash(job.needBytes()),
                        fate(job))));
    output.lines(List.of());
  }

  private static String sizeOrDash(long bytes) {
    return bytes == 0 ? "-" : new Size(bytes).toString();
  }

  private static String fate(WasteReport.KilledJob job) {
    StringJoiner fate = new StringJoiner("; ");
    if (job.limit() != null) {
      fate.add(Text.count(job.kills(), "kill") + " at " + LimitRecord.nameOf(job.limit()));
    }
    if (job.wouldRefuse()) {
      fate.add("would have been refused by --fence-min-task-mem");
    }
    if (job.wouldKill() != null) {
      fate.add("would have been killed by " + job.wouldKill());
    }
    return fate.toString();
  }
}

package org.stepfence.cli;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.stepfence.accounting.Entry;
import org.stepfence.accounting.waste.Overview;
import org.stepfence.accounting.waste.Selection;
import org.stepfence.accounting.waste.WasteReport;
import org.stepfence.accounting.waste.WasteReport.Grouping;
import org.stepfence.cli.page.JobPage;
import org.stepfence.cli.page.PeriodPage;
import org.stepfence.proctrack.query.Target;
import org.stepfence.spi.Text;

final class ReportCommand extends Subcommand {
  private final Value<Target> target = target(false);
  private final Value<Instant> since =
      option(
          Instant.class,
          "--since",
          "TIME",
          "Sum up the jobs that ended since then: 12h, 7d, 2w or 2026-12-01.");
  private final Value<Instant> until =
      option(Instant.class, "--until", "TIME", "With --since, only those that ended before then.");
  private final Value<List<String>> users =
      list(String.class, "-u --user", "USER", "With --since, only these users, by name or uid.");
  private final Value<List<String>> accounts =
      list(String.class, "-A --account", "NAME", "With --since, only these accounts.");
  private final Value<List<String>> partitions =
      list(String.class, "-p --partition", "NAME", "With --since, only these partitions.");
  private final Value<Grouping> by =
      option(
          Grouping.class,
          "--by",
          "FIELD",
          "With --since, a row for each user (default), account, partition, name or node.");
  private final Value<Boolean> kills =
      flag(
          "--kills",
          "With --since, list the jobs that had a kill, or would have had one under Enforce=yes.");
  private final Value<Boolean> csv = flag("--csv", "With --since, print the table as CSV.");
  private final Value<Path> html =
      option(Path.class, "--html", "FILE", "Write a page that needs no network and no server.");
  private final Value<List<Path>> files = recordFiles();

  ReportCommand(Main main) {
    super(
        main,
        "Report on one job that has ended: its kills, its steps, and what to ask for next time. With --since, sum up many jobs.",
        "It reads this machine's records, or what Slurm's accounting has. Without root, it shows your own jobs.");
  }

  @Override
  void run() {
    require(
        Stream.of(json, csv, html).filter(Value::isGiven).count() <= 1,
        "cannot use more than one of --json, --csv and --html; give one");
    RecordSource records = new RecordSource(here, output, files.orElse(List.of()));
    if (target.isGiven()) {
      oneJob(records, target.get().orElseThrow());
    } else {
      manyJobs(records, selection());
    }
  }

  private void oneJob(RecordSource records, Target job) {
    require(
        Stream.of(since, until, users, accounts, partitions, by, kills, csv)
            .noneMatch(Value::isGiven),
        "cannot use --since, --by, --kills, --csv or a filter with a job's id: they sum up many jobs; give one or the other");
    OneJobReport report = new OneJobReport(here, output, records, job);
    if (html.isGiven()) {
      JobPage page = new JobPage();
      List<String> text = report.lines(false, page::add);
      write(page.html(job.toString(), text));
    } else {
      output.lines(report.lines(json.isGiven(), entry -> {}));
    }
  }

  private Selection selection() {
    require(
        since.isGiven(),
        "cannot report: name a job, or a time as in 'stepfence report --since 7d'");
    Instant start = since.get().orElseThrow();
    Instant end = until.get().orElse(null);
    if (end != null && !end.isAfter(start)) {
      throw Exit.USAGE.cannot(
          "use --until=" + Entry.local(end.toString()),
          "it is not after --since=" + Entry.local(start.toString()) + "; give a later time");
    }
    return new Selection(
        start,
        end,
        users.orElse(List.of()).stream()
            .map(user -> PastJobs.uidOf(user, here, files.isGiven()))
            .collect(Collectors.toSet()),
        Set.copyOf(accounts.orElse(List.of())),
        Set.copyOf(partitions.orElse(List.of())));
  }

  private void manyJobs(RecordSource records, Selection selection) {
    require(
        !html.isGiven() || (!by.isGiven() && !kills.isGiven()),
        "cannot use --by or --kills with --html: the page has its own tables; leave them out");
    Grouping grouping = html.isGiven() ? Grouping.NAME : by.orElse(Grouping.USER);
    PastJobs past = PastJobs.read(records, selection, grouping);
    if (html.isGiven()) {
      Overview all = Overview.of(past.history());
      write(
          PeriodPage.of(
              all, past.scope(all.jobs()) + ".", PastJobs.notes(past.history().sources())));
    } else if (!csv.isGiven()) {
      new ManyJobsReport(output, past, grouping).print(kills.isGiven(), json.isGiven());
    } else if (kills.isGiven()) {
      new CsvReport(output, grouping).printKills(past.history());
    } else {
      new CsvReport(output, grouping).printGroups(WasteReport.of(past.history(), past.source()));
      PastJobs.notes(past.history().sources()).forEach(output::complain);
    }
  }

  private void write(String page) {
    Path file = html.get().orElseThrow();
    try {
      Files.writeString(file, page);
    } catch (IOException e) {
      throw Exit.FAILED.cannot(
          "write " + Text.quoted(file.toString()),
          Text.reason(e) + "; name a file in a folder that you may write to");
    }
  }
}

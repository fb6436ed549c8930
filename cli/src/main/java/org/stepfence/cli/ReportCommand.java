package org.stepfence.cli;

import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import org.stepfence.accounting.waste.WasteReport.Grouping;
import org.stepfence.proctrack.query.Target;

final class ReportCommand extends Subcommand {
  private final Value<Target> target = target(false);
  private final Value<Instant> since =
      option(
          Instant.class,
          "--since",
          "TIME",
          "Sum up the jobs that ended since then: 12h, 7d, 2w or 2026-12-01.");
  private final Value<Grouping> by =
      option(
          Grouping.class,
          "--by",
          "FIELD",
          "With --since, a row for each user (default), account, partition or name.");
  private final Value<Boolean> kills =
      flag(
          "--kills",
          "With --since, list the jobs that had a kill, or would have had one under Enforce=yes.");
  private final Value<List<Path>> files = recordFiles();

  ReportCommand(Main main) {
    super(
        main,
        "Report on one job that has ended: its kills, its steps, and what to ask for next time. With --since, sum up many jobs.",
        "It reads this machine's records, or what Slurm's accounting has. Without root, it shows your own jobs.");
  }

  @Override
  void run() {
    RecordSource records = new RecordSource(here, output, files.orElse(List.of()));
    if (target.isGiven()) {
      require(
          !since.isGiven() && !by.isGiven() && !kills.isGiven(),
          "cannot use --since, --by or --kills with a job's id: they sum up many jobs; give one or the other");
      new OneJobReport(here, output, records, target.get().orElseThrow()).print(json.isGiven());
    } else {
      require(
          since.isGiven(),
          "cannot report: name a job, or a time as in 'stepfence report --since 7d'");
      new ManyJobsReport(output, records, since.get().orElseThrow(), by.orElse(Grouping.USER))
          .print(kills.isGiven(), json.isGiven());
    }
  }
}

package org.stepfence.cli;

import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import org.stepfence.accounting.waste.WasteReport.Grouping;
import org.stepfence.proctrack.query.Target;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParentCommand;

@Command(
    name = "report",
    description = {
      "Report on one job that has ended: its kills, its steps, and what to ask for next time. With --since, sum up many jobs.",
      "It reads this machine's records, or what Slurm's accounting has. Without root, it shows your own jobs."
    })
final class ReportCommand implements Callable<Integer> {
  @SuppressWarnings("NullAway.Init") // By picocli.
  @ParentCommand
  private Main main;

  @Parameters(arity = "0..1", paramLabel = "JOB[.STEP]", description = Main.JOB_HELP)
  private @Nullable Target target;

  @Option(
      names = "--since",
      paramLabel = "TIME",
      description = "Sum up the jobs that ended since then: 12h, 7d, 2w or 2026-12-01.")
  private @Nullable Instant since;

  @Option(
      names = "--by",
      paramLabel = "FIELD",
      description = "With --since, a row for each user (default), account, partition or name.")
  private @Nullable Grouping by;

  @Option(
      names = "--kills",
      description =
          "With --since, list the jobs that had a kill, or would have had one under Enforce=yes.")
  private boolean kills;

  @Option(
      names = "--records",
      arity = "1..*",
      paramLabel = "FILE",
      description = "Read these files of records, which may be gzipped, and nothing else.")
  private List<Path> files = new ArrayList<>();

  @Mixin private JsonOption json = new JsonOption();

  @Override
  public Integer call() {
    if (target != null && (since != null || by != null || kills)) {
      throw new CommandException(
          Exit.USAGE,
          "cannot use --since, --by or --kills with a job's id: they sum up many jobs; give one or the other");
    }
    RecordSource records = new RecordSource(main, files);
    if (target != null) {
      new OneJobReport(main, records, target).print(json.wanted);
    } else if (since != null) {
      new ManyJobsReport(main, records, since, Objects.requireNonNullElse(by, Grouping.USER))
          .print(kills, json.wanted);
    } else {
      throw new CommandException(
          Exit.USAGE, "cannot report: name a job, or a time as in 'stepfence report --since 7d'");
    }
    return Exit.OK.code();
  }
}

package org.stepfence.cli;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.stepfence.accounting.waste.Run;
import org.stepfence.accounting.waste.Selection;
import org.stepfence.accounting.waste.WasteReport.Grouping;
import org.stepfence.api.Size;
import org.stepfence.bridge.config.Trust;
import org.stepfence.proctrack.config.RuleSet;
import org.stepfence.proctrack.sizing.Replay;
import org.stepfence.spi.ConfigException;
import org.stepfence.spi.Text;

final class ReplayCommand extends Subcommand {
  record Document(String since, String source, Map<Run.Source, Long> measuredBy, Replay replay) {}

  private final Value<Instant> since =
      option(
          Instant.class,
          "--since",
          "TIME",
          "Replay the jobs that ended since then: 12h, 7d, 2w or 2026-12-01.");
  private final Value<Size> ram =
      option(Size.class, "--ram", "SIZE", "Each node's memory (default: what sinfo shows).");
  private final Value<List<Path>> files = recordFiles();

  ReplayCommand(Main main) {
    super(
        main,
        "Print what the config would have done to past jobs: kills, loans, requeues, and memory no longer reserved.",
        "Name a draft with --config. It reads Slurm's accounting or this machine's records, and changes nothing.");
  }

  @Override
  void run() throws ConfigException {
    require(since.isGiven(), "cannot replay: give a time, as in 'stepfence replay --since 7d'");
    RuleSet rules = main.config().rules(Trust.ANYONE);
    Instant start = since.get().orElseThrow().truncatedTo(ChronoUnit.SECONDS);
    PastJobs past =
        PastJobs.read(
            new RecordSource(here, output, files.orElse(List.of())),
            Selection.since(start),
            Grouping.NAME);
    Map<String, Size> known = ram.isGiven() ? Map.of() : memoryOfNodes();
    Replay replay =
        Replay.of(
            past.history().takeRuns(),
            rules,
            here::identity,
            node -> ram.get().or(() -> Optional.ofNullable(known.get(node))));
    List<String> lines = replay.jobs() == 0 ? new ArrayList<>() : rows(replay);
    lines.add(
        0,
        past.scope(replay.jobs()) + (replay.jobs() == 0 ? "." : ", would have fared like this:"));
    if (replay.guessedNodes() > 0) {
      lines.add(
          "The memory of "
              + Text.count(replay.guessedNodes(), "node")
              + " is unknown, and is taken to be the most that was reserved or needed there; give --ram.");
    }
    lines.addAll(PastJobs.notes(past.history().sources()));
    print(new Document(start.toString(), past.source(), past.history().sources(), replay), lines);
  }

  private Map<String, Size> memoryOfNodes() {
    try {
      return here.pendingJobs().memoryOfNodes();
    } catch (IOException e) {
      return Map.of(); // Records can be replayed without Slurm.
    }
  }

  private static List<String> rows(Replay replay) {
    Table table = new Table("ll");
    replay
        .killed()
        .forEach((rule, jobs) -> table.add("  killed", Text.count(jobs, "job") + " by " + rule));
    if (replay.killed().isEmpty()) {
      table.add("  killed", "none");
    }
    table.add("  saved", Text.count(replay.savedJobs(), "job") + " by lending");
    if (replay.ranOutJobs() > 0) {
      table.add(
          "  unknown",
          Text.count(replay.ranOutJobs(), "job")
              + " ran out of memory then, and may have needed more than is counted here");
    }
    table.add("  sized", Text.count(replay.sizedJobs(), "job"));
    table.add(
        "  reserved",
        Table.hours(replay.reservedGibHours())
            + " of the "
            + Table.hours(replay.askedGibHours())
            + " GiB-hours asked for, which frees "
            + Table.hours(replay.askedGibHours() - replay.reservedGibHours()));
    table.add(
        "  requeued",
        Text.count(replay.requeuedJobs(), "job")
            + " at a shared limit"
            + (replay.missedJobs() == 0
                ? ""
                : ", and on full nodes up to "
                    + replay.missedJobs()
                    + " that needed more than was reserved"));
    table.add("  a job's need", replay.jobNeeds().toString());
    table.add("  a user's sum on a node", replay.userSums().toString());
    table.add("  a node's sum", replay.nodeSums().toString());
    return table.lines();
  }
}

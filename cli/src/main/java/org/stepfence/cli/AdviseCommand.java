package org.stepfence.cli;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.stepfence.accounting.AdminComment;
import org.stepfence.accounting.Entry;
import org.stepfence.accounting.JobId;
import org.stepfence.accounting.slurm.Accounting;
import org.stepfence.accounting.waste.Kind;
import org.stepfence.accounting.waste.Needs;
import org.stepfence.accounting.waste.Run;
import org.stepfence.accounting.waste.Selection;
import org.stepfence.accounting.waste.WasteReport.Grouping;
import org.stepfence.proctrack.query.Status;
import org.stepfence.spi.Text;

final class AdviseCommand extends Subcommand {
  private static final Duration PERIOD = Duration.ofDays(90);

  /** {@code name} is without the parts that vary. */
  record Advice(
      long uid,
      String name,
      String since,
      String source,
      Map<Run.Source, Long> measuredBy,
      Needs needs) {}

  private final Value<JobId> job =
      add(
          parameter("0", "JOB", "A job, which stands for all with its user, name and request.")
              .type(JobId.class)
              .arity("0..1")
              .build());
  private final Value<String> name =
      option(
          String.class,
          "--name",
          "NAME",
          "The jobs with this name, whatever they asked for. Numbers in it do not count.");
  private final Value<String> user =
      option(
          String.class,
          "-u --user",
          "USER",
          "With --name, whose jobs, by name or uid (default: yours).");
  private final Value<Instant> since =
      option(
          Instant.class,
          "--since",
          "TIME",
          "Learn from the jobs that ended since then (default: 90d).");
  private final Value<Boolean> quiet =
      flag("-q --quiet", "Print only the option to give, and any doubt on standard error.");
  private final Value<List<Path>> files = recordFiles();

  AdviseCommand(Main main) {
    super(
        main,
        "Print a memory request that is safe for a kind of job, from its past runs.",
        "It reads Slurm's accounting, or this machine's records. Without root, it knows only your own jobs.");
  }

  @Override
  void run() {
    require(job.isGiven() != name.isGiven(), "cannot advise: give either a job's id or --name");
    require(
        !user.isGiven() || name.isGiven(),
        "cannot use --user with a job's id, which has its user; leave it out");
    Instant start = since.orElse(Instant.now().minus(PERIOD));
    Optional<Kind> accounted =
        files.isGiven() ? Optional.empty() : job.get().flatMap(this::kindInAccounting);
    Optional<Long> uid = name.isGiven() ? Optional.of(uid()) : accounted.map(Kind::uid);
    PastJobs past =
        PastJobs.read(
            new RecordSource(here, output, files.orElse(List.of())),
            Selection.since(start).of(uid.stream().collect(Collectors.toSet())),
            Grouping.NAME);
    List<Run> runs = past.history().takeRuns();
    runs.removeIf(isLike(runs, uid, accounted).negate());
    if (runs.isEmpty()) {
      throw Exit.NOT_FOUND.cannot(
          "advise on "
              + job.get().map(id -> "job " + id).orElseGet(() -> Text.quoted(name.orElse(""))),
          "no such job"
              + (here.seesAllJobs() ? "" : " of yours")
              + " in "
              + past.place()
              + " has ended since "
              + Entry.local(start.toString())
              + "; run it once, or give an earlier time with --since");
    }
    Needs.Tally tally = new Needs.Tally();
    Map<Run.Source, Long> sources = new EnumMap<>(Run.Source.class);
    for (Run run : runs) {
      tally.add(run);
      sources.merge(run.facts().source(), 1L, Long::sum);
    }
    Kind kind = runs.get(0).facts().kind();
    show(
        new Advice(
            kind.uid(),
            kind.name(),
            start.truncatedTo(ChronoUnit.SECONDS).toString(),
            past.source(),
            sources,
            tally.result()),
        past.place());
  }

  private long uid() {
    return PastJobs.uidOf(user.orElse(Long.toString(here.uid())), here, files.isGiven());
  }

  /** Slurm also knows a job that waits or runs. */
  private Optional<Kind> kindInAccounting(JobId id) {
    try {
      Accounting slurm = here.node().accounting();
      for (Accounting.Accounted found : slurm.accounted(id)) {
        if (here.uid() == found.uid() || here.seesAllJobs()) {
          // Until a job ends, only the controller has its note.
          String comment =
              found.end().isPresent()
                  ? found.comment()
                  : slurm.queued(id).stream()
                      .filter(queued -> queued.id() == found.id())
                      .map(Accounting.Queued::comment)
                      .findFirst()
                      .orElse("");
          Accounting.Tres requested = found.resources().requested();
          return Optional.of(
              Kind.of(found.uid(), found.name(), requested, AdminComment.sized(comment)));
        }
      }
      return Optional.empty();
    } catch (IOException e) {
      return Optional.empty(); // The records may have it.
    }
  }

  private Predicate<Run> isLike(List<Run> runs, Optional<Long> uid, Optional<Kind> accounted) {
    if (name.isGiven()) {
      String wanted = Kind.nameOf(name.orElse(""));
      return run ->
          uid.equals(Optional.of(run.facts().kind().uid()))
              && run.facts().kind().name().equals(wanted);
    }
    Optional<Kind> kind =
        runs.stream()
            .filter(run -> job.get().orElseThrow().covers(run.id(), run.shown()))
            .map(run -> run.facts().kind())
            .findFirst()
            .or(() -> accounted);
    return run -> kind.equals(Optional.of(run.facts().kind()));
  }

  private void show(Advice advice, String place) {
    Needs needs = advice.needs();
    if (quiet.isGiven() && !json.isGiven()) {
      if (needs.request() == null) {
        throw Exit.FAILED.cannot("give a figure", String.join("; ", needs.doubts()));
      }
      needs.doubts().forEach(output::warn);
      output.lines(List.of(needs.request()));
      return;
    }
    Table table = new Table("ll");
    table.add("  runs", needs.runs() + ", of which " + needs.finishedRuns() + " finished well");
    if (needs.finishedRuns() > 0) {
      table.add("  need", needs.spread().toString());
    }
    table.add(
        "  next time",
        needs.request() == null
            ? "no figure is safe"
            : "ask for " + needs.request() + ", which covers each run that finished well");
    needs.doubts().forEach(doubt -> table.add("  note", doubt));
    List<String> lines = table.lines();
    lines.add(
        0,
        "Jobs named "
            + Text.quoted(advice.name())
            + " of "
            + Status.user(here.accounts().userName(advice.uid()).orElse(null), advice.uid())
            + " since "
            + Entry.local(advice.since())
            + ", from "
            + place
            + ":");
    lines.addAll(PastJobs.notes(advice.measuredBy()));
    print(advice, lines);
  }
}

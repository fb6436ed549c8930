package org.stepfence.cli;

import java.io.IOException;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.stepfence.accounting.AdminComment;
import org.stepfence.accounting.Entry;
import org.stepfence.accounting.JobDigest;
import org.stepfence.accounting.JobReport;
import org.stepfence.accounting.slurm.Accounting;
import org.stepfence.accounting.waste.Run;
import org.stepfence.proctrack.query.Status;
import org.stepfence.proctrack.query.Target;
import org.stepfence.spi.Text;

/**
 * {@code stepfence report JOB}: from the records, and from Slurm's accounting where they do not
 * cover the job.
 */
record OneJobReport(CommandContext here, Output output, RecordSource records, Target target) {
  /** With {@code asJson} it prints the records as they come, and gives only the rest. */
  List<String> lines(boolean asJson, Consumer<Entry> observer) {
    JobReport report = new JobReport(target.step().isPresent());
    AtomicBoolean found = new AtomicBoolean();
    BiConsumer<Entry, String> receiver =
        (entry, line) -> {
          if (target.covers(entry.step())) {
            found.set(true);
            if (asJson) {
              output.unflushed(Text.asciiJson(line.strip()));
            } else {
              report.add(entry);
              observer.accept(entry);
            }
          }
        };
    boolean hasRecords = records.read(lines -> lines.readJob(target.job(), receiver));
    List<JobDigest.Named> digests = List.of();
    Map<String, String> states = new HashMap<>();
    Map<Run.Source, Long> sources = new EnumMap<>(Run.Source.class);
    String ofAccounting = "";
    if (!records.isGiven()
        && target.step().isEmpty()
        && (!found.get() || report.mayLackPartOf(target.job()))) {
      try {
        List<Accounting.Accounted> runs = runs(/* withSteps= */ false);
        runs.forEach(run -> states.put(run.shown(), stateOf(run)));
        digests = digests(runs);
        if (!found.get() && digests.isEmpty() && !runs.isEmpty()) {
          digests = byOthersFigures(sources);
        }
        ofAccounting =
            ", and Slurm's accounting has no summary of it"
                + (runs.isEmpty() ? "" : ", but shows it as " + stateOf(runs.get(runs.size() - 1)));
      } catch (IOException e) {
        ofAccounting = ", and " + e.getMessage();
      }
    }
    if (!found.get() && digests.isEmpty()) {
      String whose = records.isGiven() || here.seesAllJobs() ? "" : " among yours";
      throw Exit.NOT_FOUND.cannot(
          "report on " + target,
          (hasRecords
                  ? "there is no record of it" + whose + " in " + records.name()
                  : "stepfence.service does not run here")
              + ofAccounting
              + "; a step is recorded when it ends, on each node where it ran, and a job's summary is kept only with AdminComment=yes");
    }
    if (asJson) {
      return digests.stream().map(JobDigest.Named::json).toList();
    }
    List<String> lines =
        report.lines(
            digests, states, uid -> Status.user(here.accounts().userName(uid).orElse(null), uid));
    lines.addAll(PastJobs.notes(sources));
    return lines;
  }

  private List<Accounting.Accounted> runs(boolean withSteps) throws IOException {
    return here.node().accounting().runs(target.job(), withSteps).stream()
        .filter(run -> run.uid() == here.uid() || here.seesAllJobs())
        .toList();
  }

  /** Each job's last run, if jobstats or Slurm has measured it. It counts the sources. */
  private List<JobDigest.Named> byOthersFigures(Map<Run.Source, Long> sources) throws IOException {
    Map<Long, Accounting.Accounted> latest = new TreeMap<>();
    runs(/* withSteps= */ true).forEach(run -> latest.put(run.id(), run));
    List<JobDigest.Named> digests = new ArrayList<>();
    for (Accounting.Accounted job : latest.values()) {
      job.end()
          .flatMap(any -> Run.of(job))
          .ifPresent(
              run -> {
                digests.add(run.asDigest(stateOf(job)));
                sources.merge(run.facts().source(), 1L, Long::sum);
              });
    }
    return digests;
  }

  /** Each job's last run that has a digest, with the state that the job has now. */
  private static List<JobDigest.Named> digests(List<Accounting.Accounted> runs) {
    Map<Long, JobDigest.Named> jobs = new TreeMap<>();
    Map<Long, Accounting.Accounted> latest = new TreeMap<>();
    for (Accounting.Accounted run : runs) {
      // When its ids wrap around, Slurm gives an old one to a new job.
      Accounting.Accounted last = latest.put(run.id(), run);
      if (last != null && (last.uid() != run.uid() || !last.name().equals(run.name()))) {
        jobs.remove(run.id());
      }
      JobDigest.Named before = jobs.get(run.id());
      JobDigest digest = run.end().flatMap(any -> AdminComment.read(run.comment())).orElse(null);
      if (digest != null) {
        jobs.put(
            run.id(),
            new JobDigest.Named(
                run.shown(), digest, stateOf(run), before == null ? List.of() : before.runs()));
      } else if (before != null) {
        jobs.put(
            run.id(),
            new JobDigest.Named(run.shown(), before.digest(), stateOf(run), before.earlier()));
      }
    }
    return List.copyOf(jobs.values());
  }

  /** Without the uid of {@code CANCELLED by 1500}. */
  private static String stateOf(Accounting.Accounted run) {
    return run.resources().state().split(" ", -1)[0];
  }
}

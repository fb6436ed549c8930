package org.stepfence.cli;

import java.io.IOException;
import java.util.ArrayList;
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
    String ofAccounting = "";
    if (!records.isGiven()
        && target.step().isEmpty()
        && (!found.get() || report.mayLackPartOf(target.job()))) {
      try {
        List<Accounting.Accounted> runs =
            new ArrayList<>(here.node().accounting().runs(target.job()));
        runs.removeIf(run -> run.uid() != here.uid() && !here.seesAllJobs());
        digests = digests(runs);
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
    return asJson
        ? digests.stream().map(JobDigest.Named::json).toList()
        : report.lines(
            digests, uid -> Status.user(here.accounts().userName(uid).orElse(null), uid));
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

package org.stepfence.cli;

import java.io.IOException;
import java.util.List;
import org.stepfence.accounting.AdminComment;
import org.stepfence.accounting.DigestText;
import org.stepfence.accounting.JobDigest;
import org.stepfence.accounting.JobReport;
import org.stepfence.proctrack.query.Status;
import org.stepfence.proctrack.query.Target;
import org.stepfence.spi.Text;

/**
 * {@code stepfence report JOB}: from the records, and from Slurm's accounting where they do not
 * cover the job.
 */
final class OneJobReport {
  private final Main main;
  private final RecordSource records;
  private final Target target;
  private final JobReport report;
  private long found;
  private String accountingSaid = "Slurm's accounting has no summary of it";

  OneJobReport(Main main, RecordSource records, Target target) {
    this.main = main;
    this.records = records;
    this.target = target;
    this.report = new JobReport(target.step().isPresent());
  }

  void print(boolean asJson) {
    Output output = main.output();
    boolean hasRecords =
        records.read(
            lines ->
                records.warnOfUnreadable(
                    lines.readJob(
                        target.job(),
                        (entry, line) -> {
                          if (target.covers(entry.step())) {
                            found++;
                            if (asJson) {
                              output.unflushed(Text.asciiJson(line.strip()));
                            } else {
                              report.add(entry);
                            }
                          }
                        })));
    boolean asks =
        !records.isGiven()
            && target.step().isEmpty()
            && (found == 0 || (!asJson && (!report.isWhole() || report.isOfArray(target.job()))));
    List<JobDigest.Named> digests = asks ? digests() : List.of();
    if (found == 0 && digests.isEmpty()) {
      throw new CommandException(
          Exit.NOT_FOUND,
          "cannot report on "
              + target
              + ": "
              + (hasRecords
                  ? "there is no record of it"
                      + (main.context().uid() == 0 || records.isGiven() ? "" : " among yours")
                      + " in "
                      + records.name()
                  : "stepfence.service does not run here")
              + (asks ? ", and " + accountingSaid : "")
              + "; a step is recorded when it ends, on each node where it ran, and a job's summary is kept only with AdminComment=yes");
    }
    if (asJson) {
      output.lines(digests.stream().map(JobDigest.Named::json).toList());
      return;
    }
    output.lines(report.records());
    boolean knowsMore =
        digests.size() > report.jobCount() || (!digests.isEmpty() && !report.isWhole());
    output.lines(
        knowsMore
            ? DigestText.lines(digests)
            : report.summaries(
                uid -> Status.user(main.context().accounts().userName(uid).orElse(null), uid)));
  }

  private List<JobDigest.Named> digests() {
    long caller = main.context().uid();
    try {
      return main.context().node().accounting().accounted(target.job()).stream()
          .filter(job -> caller == 0 || job.uid() == caller)
          .flatMap(
              job ->
                  AdminComment.read(job.comment())
                      .map(digest -> digest.named(job.shown()))
                      .stream())
          .toList();
    } catch (IOException e) {
      accountingSaid = String.valueOf(e.getMessage());
      return List.of();
    }
  }
}

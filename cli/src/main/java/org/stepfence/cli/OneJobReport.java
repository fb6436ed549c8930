package org.stepfence.cli;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiConsumer;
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
  void print(boolean asJson) {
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
        digests = digests();
        ofAccounting = ", and Slurm's accounting has no summary of it";
      } catch (IOException e) {
        ofAccounting = ", and " + e.getMessage();
      }
    }
    if (!found.get() && digests.isEmpty()) {
      String whose = here.uid() == 0 || records.isGiven() ? "" : " among yours";
      throw Exit.NOT_FOUND.cannot(
          "report on " + target,
          (hasRecords
                  ? "there is no record of it" + whose + " in " + records.name()
                  : "stepfence.service does not run here")
              + ofAccounting
              + "; a step is recorded when it ends, on each node where it ran, and a job's summary is kept only with AdminComment=yes");
    }
    output.lines(
        asJson
            ? digests.stream().map(JobDigest.Named::json).toList()
            : report.lines(
                digests, uid -> Status.user(here.accounts().userName(uid).orElse(null), uid)));
  }

  private List<JobDigest.Named> digests() throws IOException {
    long caller = here.uid();
    List<JobDigest.Named> digests = new ArrayList<>();
    for (Accounting.Accounted job : here.node().accounting().accounted(target.job())) {
      if (caller == 0 || job.uid() == caller) {
        AdminComment.read(job.comment())
            .ifPresent(digest -> digests.add(new JobDigest.Named(job.shown(), digest)));
      }
    }
    return digests;
  }
}

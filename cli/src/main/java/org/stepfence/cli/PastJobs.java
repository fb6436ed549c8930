package org.stepfence.cli;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.stepfence.accounting.Entry;
import org.stepfence.accounting.waste.History;
import org.stepfence.accounting.waste.Run;
import org.stepfence.accounting.waste.Selection;
import org.stepfence.accounting.waste.WasteReport.Grouping;
import org.stepfence.spi.Text;

/**
 * The jobs that have ended since some time. They come from Slurm's accounting if any there has our
 * comment, or else from the records if those have any, or else from others' figures in Slurm's
 * accounting.
 *
 * @param source {@code sacct} or {@code records}
 * @param place the same, for people
 */
record PastJobs(History history, String source, String place) {
  /** Anyone but root and the operators gets only their own jobs, unless they name the files. */
  static PastJobs read(RecordSource records, Selection wanted, Grouping by) {
    CommandContext here = records.here();
    Selection selection =
        records.isGiven() || here.seesAllJobs() ? wanted : wanted.of(Set.of(here.uid()));
    History accounted = new History(by, selection, here.accounts()::userName);
    History recorded = new History(by, selection, here.accounts()::userName);
    try {
      long unmeasured = records.isGiven() ? -1 : account(accounted, records);
      boolean hasJobs = unmeasured >= 0 && (!accounted.isEmpty() || accounted.sawOurComment());
      if (!hasJobs || !accounted.sawOurComment()) {
        if (!records.read(recorded::addRecords) && !hasJobs) {
          throw Lookup.needsService(
              "sum up your jobs",
              "and none of them has our summary in Slurm's accounting, which needs AdminComment=yes");
        }
        if (!hasJobs || !recorded.isEmpty()) {
          return new PastJobs(recorded, "records", records.name());
        }
      }
      if (unmeasured > 0) {
        records
            .output()
            .warn(
                "left out "
                    + Text.count(unmeasured, "job")
                    + " without our AdminComment or any other figure; to count them, name the nodes' files in /var/log/stepfence after --records");
      }
      return new PastJobs(accounted, "sacct", "Slurm's accounting");
    } catch (UncheckedIOException e) {
      throw Exit.FAILED.because(
          "cannot sum up the jobs since "
              + Entry.local(wanted.since().toString())
              + ": "
              + e.getMessage());
    }
  }

  /** The user of {@code --user}, whose jobs the caller must be allowed to see. */
  static long uidOf(String user, CommandContext here, boolean readsGivenFiles) {
    long uid =
        here.accounts()
            .uid(user)
            .orElseThrow(
                () ->
                    Exit.USAGE.cannot(
                        "use --user=" + Text.quoted(user),
                        "this machine has no such user; give a uid"));
    if (uid != here.uid() && !readsGivenFiles && !here.seesAllJobs()) {
      throw Exit.NOT_ROOT.cannot(
          "show the jobs of " + Text.quoted(user),
          "only root and the Operators may; run it with sudo");
    }
    return uid;
  }

  /** Which jobs these are, for a heading. */
  String scope(long jobs) {
    return Text.count(jobs, "job") + history.scope() + ", from " + place;
  }

  /** Counts the jobs that were not measured, or gives -1 if sacct fails. */
  private static long account(History history, RecordSource records) {
    try {
      return history.addAccounted(records.here().node().accounting());
    } catch (IOException e) {
      if (records
          .here()
          .slurm()
          .conf()
          .mentions("AccountingStorageType", "accounting_storage/slurmdbd")) {
        records.output().warn("only this machine's jobs are counted, since " + e.getMessage());
      }
      return -1;
    }
  }

  /** What others' figures cannot show. There are no lines if all figures are ours. */
  static List<String> notes(Map<Run.Source, Long> sources) {
    return Set.of(Run.Source.STEPFENCE).containsAll(sources.keySet())
        ? List.of()
        : sources.entrySet().stream().map(one -> one.getKey().note(one.getValue())).toList();
  }
}

package org.stepfence.cli;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import org.stepfence.accounting.waste.History;
import org.stepfence.accounting.waste.Run;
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
  /** Without root, the user is the caller whatever is given. */
  static PastJobs read(RecordSource records, Instant since, Grouping by, OptionalLong user) {
    CommandContext here = records.here();
    History accounted = new History(by, since, here.accounts()::userName);
    History recorded = new History(by, since, here.accounts()::userName);
    try {
      long unmeasured =
          records.isGiven()
              ? -1
              : account(accounted, records, here.uid() == 0 ? user : OptionalLong.of(here.uid()));
      boolean hasJobs = unmeasured >= 0 && !accounted.isEmpty();
      if (!hasJobs || !accounted.sources().containsKey(Run.Source.STEPFENCE)) {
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
                    + " without our AdminComment or any other figure; --records reads the nodes' records instead");
      }
      return new PastJobs(accounted, "sacct", "Slurm's accounting");
    } catch (UncheckedIOException e) {
      throw Exit.FAILED.because("cannot sum up the jobs since " + since + ": " + e.getMessage());
    }
  }

  /** Counts the jobs that were not measured, or gives -1 if sacct fails. */
  private static long account(History history, RecordSource records, OptionalLong user) {
    try {
      return history.addAccounted(records.here().node().accounting(), user);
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

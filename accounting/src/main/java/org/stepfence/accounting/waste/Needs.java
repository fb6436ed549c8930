package org.stepfence.accounting.waste;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;
import org.stepfence.accounting.Demand;
import org.stepfence.accounting.MemoryRequest;
import org.stepfence.spi.Text;

/**
 * What some runs have needed on their fullest nodes, and one request for them all.
 *
 * @param spread of the runs that finished well
 * @param request an option that is safe for each of those; null if none is known to be
 * @param doubts why the next run may need more all the same, or why there is no figure
 */
public record Needs(
    long runs, long finishedRuns, Spread spread, @Nullable String request, List<String> doubts) {
  /** The highest need may be this many times the median. */
  private static final int MOST_VARIATION = 3;

  /** Whether it has a request, which may not be enough. */
  public boolean isInDoubt() {
    return request != null && !doubts.isEmpty();
  }

  /** The request in a table's cell. */
  public String cell() {
    return request == null ? "-" : request + (isInDoubt() ? "?" : "");
  }

  /** Takes the runs one by one. */
  public static final class Tally {
    private final LongStream.Builder needs = LongStream.builder();
    private long runs;
    private long finished;
    private long ranOut;
    private @Nullable MemoryRequest request;

    public void add(Run run) {
      runs++;
      ranOut += run.ranOut() ? 1 : 0;
      if (run.finishedWell()) {
        needs.add(run.facts().nodeNeedMib());
        request =
            finished++ == 0
                ? run.facts().enough()
                : Run.Facts.larger(request, run.facts().enough());
      }
    }

    /** Call it once. */
    public Needs result() {
      Spread spread = Spread.ofMebibytes(needs.build());
      List<String> doubts = new ArrayList<>();
      if (finished < Kinds.FEWEST_RUNS) {
        doubts.add(
            finished == 0
                ? "no run is known to have finished well"
                : "there are too few runs to tell, since only " + finished + " finished well");
      }
      if (finished > 0 && request == null) {
        doubts.add(
            "some run has no safe figure, or the runs used different options; 'stepfence report JOB' says more");
      }
      if (spread.highestBytes() > Demand.withHeadroom(MOST_VARIATION * spread.medianBytes())) {
        doubts.add("the runs vary too much to tell what the next one will need");
      }
      if (ranOut > 0) {
        doubts.add(Text.count(ranOut, "run") + " ran out of memory, and may have needed more");
      }
      return new Needs(runs, finished, spread, request == null ? null : request.toString(), doubts);
    }
  }
}

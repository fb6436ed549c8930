package org.stepfence.accounting.waste;

import java.time.Instant;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;

/**
 * A period at a glance. Its size does not grow with the jobs.
 *
 * @param reservedMib the mean in each of equal stretches from {@code start} to {@code end}, as is
 *     the need
 * @param killedJobs by the kind of limit of their first kill
 * @param savedJobs those that lived on a loan
 * @param freedGibHours what sized jobs asked for and did not reserve
 */
public record Overview(
    long jobs,
    Instant start,
    Instant end,
    List<Double> reservedMib,
    List<Double> neededMib,
    List<Waste> users,
    List<Waste> kinds,
    Map<String, Long> killedJobs,
    long gaveWayJobs,
    long savedJobs,
    long sizedJobs,
    double freedGibHours) {
  private static final int STRETCHES = 120;
  private static final int MOST_ROWS = 12;

  /**
   * One user, or one kind of job.
   *
   * @param name empty for a user
   * @param askedBytes by a job of a kind on its fullest node, as are the needs
   * @param unusedGibHours of the runs that finished well, as are the hours asked for
   */
  public record Waste(
      String user,
      String name,
      long askedBytes,
      double askedGibHours,
      double unusedGibHours,
      Needs needs) {}

  /** The history must be grouped by name. */
  public static Overview of(History history) {
    Totals totals = new Totals();
    history.forEachRun(totals::add);
    long start = Math.min(totals.end, Math.max(totals.start, history.since.getEpochSecond()));
    Series reserved = new Series(start, totals.end);
    Series needed = new Series(start, totals.end);
    history.forEachRun(
        whole ->
            whole
                .run()
                .filter(run -> run.askedMib() > 0)
                .ifPresent(
                    run -> {
                      reserved.add(run, reservedMib(run));
                      needed.add(run, (double) run.needMib());
                    }));
    return new Overview(
        totals.jobs,
        Instant.ofEpochSecond(start),
        Instant.ofEpochSecond(totals.end),
        reserved.means(),
        needed.means(),
        largest(history, kind -> new Kind(kind.uid(), "", 0, 0)),
        largest(history, kind -> kind),
        totals.killed,
        totals.gaveWay,
        totals.saved,
        totals.sized,
        totals.freedMibHours / 1024);
  }

  private static double reservedMib(Run run) {
    Run.Facts facts = run.facts();
    return facts.nodeAskedMib() == 0
        ? (double) run.askedMib()
        : (double) run.askedMib() * facts.nodeReservedMib() / facts.nodeAskedMib();
  }

  private static double hours(Run run) {
    return (run.end() - run.start()) / 3600.0;
  }

  private record Sum(double askedGibHours, double unusedGibHours, long mostAskedMib) {
    static Sum of(Run run, long unusedMib) {
      return new Sum(
          run.askedMib() * hours(run) / 1024,
          unusedMib * hours(run) / 1024,
          run.facts().nodeAskedMib());
    }

    Sum plus(Sum other) {
      return new Sum(
          askedGibHours + other.askedGibHours,
          unusedGibHours + other.unusedGibHours,
          Math.max(mostAskedMib, other.mostAskedMib));
    }
  }

  // Two passes, since only the few largest can afford a tally of their needs.
  private static List<Waste> largest(History history, Function<Kind, Kind> rowOf) {
    Map<Kind, Sum> sums = new HashMap<>();
    history.forEachRun(
        whole ->
            whole
                .run()
                .filter(run -> run.finishedWell() && run.askedMib() > 0)
                .ifPresent(
                    run ->
                        sums.merge(
                            rowOf.apply(run.facts().kind()),
                            Sum.of(run, whole.unusedMib),
                            Sum::plus)));
    List<Map.Entry<Kind, Sum>> rows =
        sums.entrySet().stream()
            .sorted(Comparator.comparingDouble(row -> -row.getValue().unusedGibHours()))
            .limit(MOST_ROWS)
            .toList();
    Map<Kind, Needs.Tally> tallies = new HashMap<>();
    rows.forEach(row -> tallies.put(row.getKey(), new Needs.Tally()));
    history.forEachRun(
        whole ->
            whole
                .run()
                .ifPresent(
                    run -> {
                      Needs.Tally tally = tallies.get(rowOf.apply(run.facts().kind()));
                      if (tally != null) {
                        tally.add(run);
                      }
                    }));
    return rows.stream()
        .map(
            row ->
                new Waste(
                    history.userNamed(Long.toString(row.getKey().uid())),
                    row.getKey().name(),
                    row.getValue().mostAskedMib() << 20,
                    row.getValue().askedGibHours(),
                    row.getValue().unusedGibHours(),
                    tallies.getOrDefault(row.getKey(), new Needs.Tally()).result()))
        .toList();
  }

  private static final class Totals {
    final Map<String, Long> killed = new TreeMap<>();
    long jobs;
    long start = Long.MAX_VALUE;
    long end;
    long gaveWay;
    long saved;
    long sized;
    double freedMibHours;

    void add(History.Whole whole) {
      JobPart all = whole.all;
      jobs++;
      start = Math.min(start, all.end().getEpochSecond() - Math.round(3600 * all.hours()));
      end = Math.max(end, all.end().getEpochSecond());
      if (all.kills > 0) {
        killed.merge(all.killLimit, 1L, Long::sum);
      }
      gaveWay += all.gaveWay ? 1 : 0;
      saved += all.livedOnLoan() && !all.wasOnlyWatched ? 1 : 0;
      Run run = whole.run().orElse(null);
      if (run != null && reservedMib(run) < (double) run.askedMib()) {
        sized++;
        freedMibHours += (run.askedMib() - reservedMib(run)) * hours(run);
      }
    }
  }

  private static final class Series {
    private final double[] sums = new double[STRETCHES];
    private final long start;
    private final double seconds;

    Series(long start, long end) {
      this.start = start;
      this.seconds = (double) Math.max(1, end - start) / STRETCHES;
    }

    void add(Run run, double mebibytes) {
      double from = Math.max(0, (run.start() - start) / seconds);
      double to = Math.min(STRETCHES, (run.end() - start) / seconds);
      for (int i = (int) from; i < to; i++) {
        sums[i] += mebibytes * (Math.min(to, i + 1) - Math.max(from, i));
      }
    }

    List<Double> means() {
      return Arrays.stream(sums).boxed().toList();
    }
  }
}

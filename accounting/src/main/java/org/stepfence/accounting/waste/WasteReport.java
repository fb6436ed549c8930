package org.stepfence.accounting.waste;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Many jobs, summed up.
 *
 * @param source {@code sacct} or {@code records}
 * @param groups the one with the most unused memory first
 * @param watchOnly what would have happened under {@code Enforce=yes}, by rule
 */
public record WasteReport(
    String since,
    String source,
    Grouping by,
    List<Group> groups,
    List<Rule> watchOnly,
    Map<Run.Source, Long> measuredBy) {
  private static final int MOST_NAMED = 10;
  private static final String REFUSING_RULE = "--fence-min-task-mem";

  /** What the jobs in one row of a report have in common. */
  public enum Grouping {
    USER,
    ACCOUNT,
    PARTITION,
    NAME,
    NODE;

    String of(
        long uid, @Nullable String account, @Nullable String partition, @Nullable String name) {
      String text =
          switch (this) {
            case USER -> Long.toString(uid);
            case ACCOUNT -> account;
            case PARTITION -> partition;
            case NAME -> uid + " " + Objects.requireNonNullElse(name, "");
            case NODE -> "";
          };
      return text == null ? "" : text;
    }
  }

  /**
   * One row. The figures of memory are of the jobs whose request is known and whose need was
   * measured.
   *
   * @param finishedJobs those that finished well, of which alone the hours are counted
   * @param askedBytes for one job on all its nodes, on average; as is the need
   * @param kills the jobs' own, without those at which they gave way
   * @param savedJobs those that passed their request and lived on a loan
   * @param user in a report by name, as are the needs
   */
  public record Group(
      String name,
      long jobs,
      long finishedJobs,
      long askedBytes,
      long needBytes,
      double askedGibHours,
      double unusedGibHours,
      long kills,
      long killedJobs,
      long gaveWayJobs,
      long savedJobs,
      @Nullable String user,
      @Nullable Needs needs) {}

  /**
   * The jobs that one rule would have ended, or saved.
   *
   * @param verdict {@code killed}, {@code refused} or {@code saved}
   * @param firstJobs at most ten
   */
  public record Rule(String rule, String verdict, long jobs, List<String> firstJobs) {}

  /**
   * A job that had a kill, or under {@code Enforce=no} would have been killed or refused.
   *
   * @param limit the kind of limit of its first kill
   */
  public record KilledJob(
      String ended,
      String job,
      String group,
      long kills,
      @Nullable String limit,
      @Nullable String wouldKill,
      boolean wouldRefuse,
      long askedBytes,
      long needBytes,
      boolean gaveWay) {}

  public static WasteReport of(History history, String source) {
    Map<String, Sums> sums = new HashMap<>();
    Map<String, Rule> rules = new TreeMap<>();
    history.forEachRun(
        run -> {
          sums.computeIfAbsent(run.all.group, group -> new Sums()).add(run);
          if (run.all.wouldRefuse) {
            count(rules, REFUSING_RULE, "refused", run.all);
          } else if (!run.all.wouldKill.isEmpty()) {
            count(rules, run.all.wouldKill, "killed", run.all);
          } else if (run.all.wasOnlyWatched && run.all.livedOnLoan()) {
            count(rules, "BorrowMemory", "saved", run.all);
          }
        });
    List<Group> rows = new ArrayList<>();
    sums.forEach(
        (group, sum) -> rows.add(sum.toGroup(history.nameOf(group), history.userOf(group))));
    rows.sort(
        Comparator.comparingDouble(Group::unusedGibHours).reversed().thenComparing(Group::name));
    return new WasteReport(
        history.since.toString(),
        source,
        history.by,
        rows,
        List.copyOf(rules.values()),
        history.sources());
  }

  private static void count(Map<String, Rule> rules, String rule, String verdict, JobPart job) {
    Rule before = rules.getOrDefault(verdict + rule, new Rule(rule, verdict, 0, new ArrayList<>()));
    if (before.firstJobs.size() < MOST_NAMED) {
      before.firstJobs.add(job.shown());
    }
    rules.put(verdict + rule, new Rule(rule, verdict, before.jobs + 1, before.firstJobs));
  }

  /** In the order of their ids. */
  public static void forEachKilled(History history, Consumer<KilledJob> receiver) {
    history.forEachRun(
        run -> {
          JobPart job = run.all;
          boolean hadKill = job.kills > 0 || job.gaveWay;
          if (hadKill || !job.wouldKill.isEmpty() || job.wouldRefuse) {
            receiver.accept(
                new KilledJob(
                    job.end().toString(),
                    job.shown(),
                    history.nameOf(job.group),
                    job.kills,
                    !hadKill ? null : job.killLimit.isEmpty() ? "unknown" : job.killLimit,
                    job.wouldKill.isEmpty() ? null : job.wouldKill,
                    job.wouldRefuse,
                    run.askedMib << 20,
                    run.needMib << 20,
                    job.gaveWay));
          }
        });
  }

  private static final class Sums {
    long jobs;
    long finished;
    long measured;
    long askedMib;
    long needMib;
    double askedMibHours;
    double unusedMibHours;
    long kills;
    long killedJobs;
    long gaveWayJobs;
    long savedJobs;

    final Needs.Tally needs = new Needs.Tally();

    void add(History.Whole run) {
      run.run().ifPresent(needs::add);
      jobs++;
      measured += run.askedMib > 0 ? 1 : 0;
      askedMib += run.askedMib;
      needMib += run.needMib;
      if (run.all.finishedWell()) {
        finished++;
        askedMibHours += run.askedMib * run.all.hours();
        unusedMibHours += run.unusedMib * run.all.hours();
      }
      kills += run.all.kills;
      killedJobs += run.all.kills > 0 ? 1 : 0;
      gaveWayJobs += run.all.gaveWay ? 1 : 0;
      savedJobs += run.all.livedOnLoan() && !run.all.wasOnlyWatched ? 1 : 0;
    }

    Group toGroup(String name, @Nullable String user) {
      long each = Math.max(1, measured);
      return new Group(
          name,
          jobs,
          finished,
          (askedMib / each) << 20,
          (needMib / each) << 20,
          askedMibHours / 1024,
          unusedMibHours / 1024,
          kills,
          killedJobs,
          gaveWayJobs,
          savedJobs,
          user,
          user == null ? null : needs.result());
    }
  }
}

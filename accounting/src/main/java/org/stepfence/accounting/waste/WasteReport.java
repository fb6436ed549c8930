package org.stepfence.accounting.waste;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Many jobs, summed up.
 *
 * @param source {@code sacct} or {@code records}
 * @param groups the one with the most unused memory first
 * @param watchOnly what would have happened under {@code Enforce=yes}, by rule
 */
public record WasteReport(
    String since, String source, Grouping by, List<Group> groups, List<Rule> watchOnly) {

  /** What the jobs in one row of a report have in common. */
  public enum Grouping {
    USER,
    ACCOUNT,
    PARTITION,
    NAME
  }

  /**
   * One row. The figures of memory are of the jobs whose request is known and whose need was
   * measured.
   *
   * @param finishedJobs those that finished well, of which alone the hours are counted
   * @param askedBytes for one job on all its nodes, on average; as is the need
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
      long killedJobs) {}

  /**
   * The jobs that one rule would have ended.
   *
   * @param verdict {@code killed} or {@code refused}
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
      long needBytes) {}
}

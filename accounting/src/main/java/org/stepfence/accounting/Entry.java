package org.stepfence.accounting;

import java.time.Instant;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoUnit;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One line of the records. A component that is null was unknown, and is left out of the line. */
public sealed interface Entry permits KillRecord, StepRecord {
  /** When it happened, in ISO 8601 and UTC. */
  String time();

  String node();

  long job();

  /** The id as Slurm shows it, for an array element or a component of a heterogeneous job. */
  @Nullable String jobName();

  String step();

  long uid();

  /** Missing from the first releases' records. */
  @Nullable JobInfo jobInfo();

  /** What a user is told, line by line. Users' own text in it is escaped. */
  List<String> lines();

  /** The id by which the job's user knows it. */
  default String shownJob() {
    return jobName() == null ? Long.toString(job()) : jobName();
  }

  /** The step, as a message starts. */
  default String where() {
    return where(node(), shownJob(), step());
  }

  /** A time of the records as Slurm shows one: local, and to the second. */
  static String local(String time) {
    return DateTimeFormatter.ISO_LOCAL_DATE_TIME.format(
        Instant.parse(time).truncatedTo(ChronoUnit.SECONDS).atZone(ZoneId.systemDefault()));
  }

  static String where(String node, String job, String step) {
    return node + ": job " + job + " step " + step;
  }
}

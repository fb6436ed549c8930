package org.stepfence.accounting.slurm;

import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Consumer;
import org.stepfence.accounting.JobId;
import org.stepfence.api.Size;

/** What the controller and slurmdbd know of jobs. */
public interface Accounting {
  /**
   * A job in the controller.
   *
   * @param shown its id as Slurm shows it
   * @param nodes its host list, which is empty while it waits
   */
  record Queued(
      long id,
      String shown,
      long uid,
      long gid,
      String state,
      int nodeCount,
      String nodes,
      String comment,
      long restarts) {
    public boolean isRunning() {
      return state.equals("RUNNING") || state.equals("SUSPENDED");
    }
  }

  /**
   * A job in slurmdbd.
   *
   * @param end empty while it runs
   */
  record Accounted(
      long id,
      String shown,
      long uid,
      String user,
      String account,
      String partition,
      long seconds,
      Optional<Instant> end,
      String comment,
      String name,
      Resources resources) {}

  /**
   * What a job asked for and got, on all its nodes together.
   *
   * @param nodes its host list
   * @param rssBytes the most that the tasks of one step had together; 0 if unknown
   * @param nodeRssBytes the most that they can have had on one node
   */
  record Resources(
      String state,
      String qos,
      String nodes,
      Tres requested,
      Tres allocated,
      boolean isBatch,
      long rssBytes,
      long nodeRssBytes) {
    public static final Resources UNKNOWN =
        new Resources("", "", "", Tres.parse(""), Tres.parse(""), false, 0, 0);
  }

  /** The counts in a list such as {@code cpu=2,mem=4000M,node=1}. One that is missing is 0. */
  record Tres(long mebibytes, int cpus, int nodes) {
    public static Tres parse(String list) {
      String memory = valueOf("mem=", list);
      return new Tres(
          memory.equals("0") ? 0 : Size.parse(memory).mebibytes(),
          Integer.parseInt(valueOf("cpu=", list)),
          Integer.parseInt(valueOf("node=", list)));
    }

    private static String valueOf(String name, String list) {
      String items = "," + list + ",";
      int start = items.indexOf("," + name) + 1;
      return start == 0 ? "0" : items.substring(start + name.length(), items.indexOf(',', start));
    }
  }

  /** Through Slurm's commands, with the caller's rights. */
  static Accounting real() {
    return new SlurmAccounting();
  }

  /** The jobs that this id means, if the controller still knows any. */
  List<Queued> queued(JobId job) throws IOException;

  /** The last run of each job that this id means. */
  List<Accounted> accounted(JobId job) throws IOException;

  /** All their runs, the oldest first. Slurm may have given the id to other jobs before. */
  List<Accounted> runs(JobId job, boolean withSteps) throws IOException;

  /**
   * Every run that has ended since then, of one user or of all. Only its steps show its RSS, and
   * whether it was a batch job.
   */
  void accountedSince(
      Instant since, OptionalLong uid, boolean withSteps, Consumer<Accounted> receiver)
      throws IOException;

  /** Says whether the controller took it. */
  boolean commentInController(String shown, String text) throws IOException;

  void commentInDatabase(String shown, String text) throws IOException;
}

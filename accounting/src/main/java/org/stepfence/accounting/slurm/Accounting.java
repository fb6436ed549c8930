package org.stepfence.accounting.slurm;

import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Consumer;
import org.stepfence.accounting.JobId;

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
      String comment) {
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
      String name) {}

  /** Through Slurm's commands, with the caller's rights. */
  static Accounting real() {
    return new SlurmAccounting();
  }

  /** The jobs that this id means, if the controller still knows any. */
  List<Queued> queued(JobId job) throws IOException;

  /** The last run of each job that this id means. */
  List<Accounted> accounted(JobId job) throws IOException;

  /** Every run that has ended since then, of one user or of all. */
  void accountedSince(Instant since, OptionalLong uid, Consumer<Accounted> receiver)
      throws IOException;

  /** Says whether the controller took it. */
  boolean commentInController(String shown, String text) throws IOException;

  void commentInDatabase(String shown, String text) throws IOException;
}

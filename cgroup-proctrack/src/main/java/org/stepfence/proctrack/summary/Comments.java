package org.stepfence.proctrack.summary;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import org.stepfence.accounting.AdminComment;
import org.stepfence.accounting.JobId;
import org.stepfence.accounting.slurm.Accounting;
import org.stepfence.proctrack.job.StateFile;
import org.stepfence.proctrack.job.Store;
import org.stepfence.proctrack.kernel.Log;
import org.stepfence.proctrack.kernel.Threads;
import org.stepfence.spi.StepHost;

/**
 * Writes jobs' {@code AdminComment}: through the controller while a job runs, and else through
 * slurmdbd. It costs the controller two calls, whatever the job's size.
 *
 * <p>A comment is kept in a file until it is written. A step's own JVM ends with its step, and
 * Slurm signals the commands that it has started, so a sweep finishes what such a JVM leaves.
 */
public record Comments(Store store, Accounting accounting) {
  private static final Log LOG = new Log(Comments.class);
  private static final int ATTEMPTS = 4;
  private static final Duration PAUSE = Duration.ofSeconds(2);

  /**
   * One job's.
   *
   * @param plain the readable line, which may be the text itself
   * @param replaces whether a comment of our own may be replaced, as after a requeue
   * @param run the script's restart count; null for another step, which does not know it
   */
  record Comment(long job, String text, String plain, boolean replaces, @Nullable Long run) {}

  private Path folder() {
    return store.folder().resolve("comments");
  }

  /** A script's comment and its extern step's may be under way together. */
  private Path file(Comment comment) {
    return folder().resolve(comment.job() + (comment.replaces() ? "" : ".extern"));
  }

  /**
   * Slurm takes no comment for a job that has ended, so the job's end waits for the controller's
   * answer. slurmdbd takes one only for a job's last run, so a requeue waits for that too.
   */
  void write(Comment comment, StepHost host) {
    boolean isLastTry = !StateFile.writeObject(file(comment), comment) || host.isService();
    if (throughShim(comment, host)) {
      file(comment).toFile().delete();
      return;
    }
    AtomicBoolean mayEnd = new AtomicBoolean();
    Thread writer = Threads.start("stepfence-comment", () -> attempt(comment, isLastTry, mayEnd));
    // The service lives on, and can finish by itself.
    Threads.until(
        host.timeLeft().dividedBy(2),
        () -> !writer.isAlive() || (host.isService() && mayEnd.get()));
    if (!isLastTry && file(comment).toFile().exists()) {
      store.askForSweep();
    }
  }

  /** The usual way, which starts no process. Says whether it has settled the matter. */
  private static boolean throughShim(Comment comment, StepHost host) {
    Duration atMost = host.timeLeft().dividedBy(4);
    return host.slurm()
        .running(atMost)
        .filter(job -> !isRequeued(comment, job.restarts()))
        .map(
            job ->
                !mayReplace(comment, job.adminComment())
                    || host.slurm().setAdminComment(comment.text(), atMost))
        .orElse(false);
  }

  /** For a sweep, and for a service that starts: writes the comments that other JVMs have left. */
  public void finishTheRest() {
    for (Comment comment : StateFile.readObjects(folder(), "", Comment.class)) {
      attempt(comment, true, new AtomicBoolean());
    }
  }

  private void attempt(Comment comment, boolean isLastTry, AtomicBoolean mayEnd) {
    try {
      Optional<Accounting.Queued> job =
          accounting.queued(JobId.of(comment.job())).stream()
              .filter(found -> found.id() == comment.job())
              .findFirst();
      Optional<String> ended = throughController(comment, job);
      mayEnd.set(job.filter(found -> isRequeued(comment, found.restarts())).isEmpty());
      if (ended.isPresent()) {
        throughDatabase(comment, ended.get());
      }
    } catch (IOException e) {
      if (!isLastTry) {
        return;
      }
      LOG.warn(
          "cannot keep the summary of job {} in Slurm's accounting: {}; the records of its first node have it",
          comment.job(),
          e.getMessage());
    }
    file(comment).toFile().delete();
  }

  private static boolean isRequeued(Comment comment, long restarts) {
    return comment.run() != null && restarts > comment.run();
  }

  /** Gives an id by which slurmdbd knows the job, if the database is still to be written. */
  private Optional<String> throughController(Comment comment, Optional<Accounting.Queued> found)
      throws IOException {
    if (found.isEmpty()) {
      return Optional.of(Long.toString(comment.job()));
    }
    Accounting.Queued job = found.get();
    if (job.state().equals("PENDING")
        || (isRequeued(comment, job.restarts()) && !job.state().equals("COMPLETING"))) {
      throw new IOException("the controller has requeued the job");
    }
    return !mayReplace(comment, job.comment())
            || (job.isRunning() && accounting.commentInController(job.shown(), comment.text()))
        ? Optional.empty()
        : Optional.of(job.shown());
  }

  // The controller may not yet have told slurmdbd of the job, and overwrites the comment when it
  // does.
  private void throughDatabase(Comment comment, String id) throws IOException {
    IOException failure = new IOException("slurmdbd does not show the job as ended");
    for (int attempt = 1; attempt <= ATTEMPTS; attempt++) {
      Optional<Accounting.Accounted> stored = ended(comment, id);
      if (stored.isPresent()) {
        try {
          replace(comment, stored.get());
          return;
        } catch (IOException e) {
          failure = e; // slurmdbd refuses a write now and then, and takes the next.
        }
      }
      LockSupport.parkNanos(PAUSE.multipliedBy(attempt).toNanos());
    }
    throw failure;
  }

  private void replace(Comment comment, Accounting.Accounted stored) throws IOException {
    String text = comment.text();
    if (!mayReplace(comment, stored.comment())) {
      return;
    }
    accounting.commentInDatabase(stored.shown(), text);
    // sacctmgr 22.05 turns it into lower case, which base64 does not survive.
    if (!text.equals(comment.plain())
        && ended(comment, stored.shown())
            .map(Accounting.Accounted::comment)
            .filter(now -> !now.equals(text) && now.equalsIgnoreCase(text))
            .isPresent()) {
      accounting.commentInDatabase(stored.shown(), comment.plain());
    }
  }

  /** Empty until slurmdbd knows that the job has ended. */
  private Optional<Accounting.Accounted> ended(Comment comment, String id) throws IOException {
    return accounting.accounted(JobId.parse(id)).stream()
        .filter(job -> job.id() == comment.job() && job.end().isPresent())
        .findFirst();
  }

  private static boolean mayReplace(Comment comment, String present) {
    boolean may = present.isEmpty() || (comment.replaces() && AdminComment.isEmptyOrOurs(present));
    if (!may && comment.replaces()) {
      LOG.info("job {} has an AdminComment that is not ours, which stays", comment.job());
    }
    return may;
  }
}

package org.stepfence.proctrack.summary;

import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import org.stepfence.proctrack.kernel.Daemons;
import org.stepfence.proctrack.kernel.Log;
import org.stepfence.proctrack.kernel.Poll;
import org.stepfence.proctrack.report.AdminComment;
import org.stepfence.proctrack.slurm.Accounting;
import org.stepfence.spi.StepHost;

/**
 * Writes one job's {@code AdminComment}: through the controller while the job runs, and else
 * through slurmdbd. It costs the controller one read and at most one write, whatever the job's
 * size.
 *
 * @param plain the readable line, which may be the text itself
 * @param replaces whether a comment of our own may be replaced, as after a requeue
 */
record CommentWriter(
    Accounting accounting, StepHost host, long job, String text, String plain, boolean replaces) {
  private static final Log LOG = new Log(CommentWriter.class);
  private static final int ATTEMPTS = 4;
  private static final Duration PAUSE = Duration.ofSeconds(2);

  /**
   * Slurm takes no comment for a job that has ended, so the job's end waits for the controller's
   * answer.
   */
  void write() {
    AtomicBoolean controllerAsked = new AtomicBoolean();
    Thread writer =
        Daemons.start(
            "stepfence-comment",
            () -> {
              try {
                Optional<String> ended = throughController();
                controllerAsked.set(true);
                if (ended.isPresent()) {
                  throughDatabase(ended.get());
                }
              } catch (IOException e) {
                LOG.warn(
                    "cannot keep the summary of job {} in Slurm's accounting: {}; the records of its first node have it",
                    job,
                    e.getMessage());
              }
            });
    // The service lives on, and can finish by itself.
    Poll.until(
        host.timeLeft().dividedBy(2),
        () -> !writer.isAlive() || (host.isService() && controllerAsked.get()));
  }

  /** Gives the job's id as Slurm shows it, if the database is still to be written. */
  private Optional<String> throughController() throws IOException {
    Accounting.Queued queued = accounting.queued(job);
    if (!mayReplace(queued.comment())) {
      return Optional.empty();
    }
    return queued.isRunning() && accounting.commentInController(queued.shown(), text)
        ? Optional.empty()
        : Optional.of(queued.shown());
  }

  // The controller may not yet have told slurmdbd of the job, and overwrites the comment when it
  // does.
  private void throughDatabase(String shown) throws IOException {
    for (int attempt = 1; attempt <= ATTEMPTS; attempt++) {
      Optional<String> stored = accounting.commentOfEndedJob(shown, job);
      if (stored.isPresent()) {
        if (mayReplace(stored.get())) {
          accounting.commentInDatabase(shown, text);
          // sacctmgr 22.05 turns it into lower case, which base64 does not survive.
          if (!text.equals(plain)
              && accounting
                  .commentOfEndedJob(shown, job)
                  .filter(now -> !now.equals(text) && now.equalsIgnoreCase(text))
                  .isPresent()) {
            accounting.commentInDatabase(shown, plain);
          }
        }
        return;
      }
      LockSupport.parkNanos(PAUSE.multipliedBy(attempt).toNanos());
    }
    throw new IOException("slurmdbd does not show the job as ended");
  }

  private boolean mayReplace(String comment) {
    boolean may = comment.isEmpty() || (replaces && AdminComment.isEmptyOrOurs(comment));
    if (!may && replaces) {
      LOG.info("job {} has an AdminComment that is not ours, which stays", job);
    }
    return may;
  }
}

package org.stepfence.proctrack;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import org.stepfence.api.RunningStep;
import org.stepfence.proctrack.job.JobRelay;
import org.stepfence.proctrack.kernel.Daemons;
import org.stepfence.proctrack.kernel.Log;
import org.stepfence.proctrack.kernel.Poll;
import org.stepfence.proctrack.report.MemoryRequest;
import org.stepfence.proctrack.slurm.Requeuer;
import org.stepfence.proctrack.step.StepOutline;
import org.stepfence.spi.Text;

/**
 * {@code --fence-retry-mem}, in the batch step.
 *
 * <p>The job is never held. Slurm delays a requeued job's start, and the size is changed in that
 * time. If we die before that, the job runs again as it was, and its count of restarts keeps that
 * from going on for ever.
 */
final class Retry {
  private static final Log LOG = new Log(Retry.class);
  private static final String HAS_ENDED = "the job has been cancelled, or has ended";
  private static final String NO_RETRY = ": no retry with --fence-retry-mem, since ";

  /** For preemptions and failed nodes, which Slurm counts as restarts too. */
  private static final int SPARE_RESTARTS = 20;

  private static final int ATTEMPTS = 3;
  private static final Duration PAUSE = Duration.ofSeconds(1);

  private final Requeuer slurm;
  private final RunningStep running;
  private final Requeuer.OwnedJob job;
  private final List<Long> sizes;
  private final @Nullable MemoryRequest present;
  private volatile boolean requeued;
  private @Nullable Thread story;

  /** From the kill until Slurm is asked to requeue, or the user is told why not. */
  private final AtomicBoolean undecided = new AtomicBoolean();

  Retry(StepOutline step, long gid, Requeuer slurm, RunningStep running) {

    this.slurm = slurm;
    this.running = running;
    this.job = new Requeuer.OwnedJob(step.shownJob(), step.key().uid(), gid);
    // Slurm counts in MiB.
    this.sizes =
        step.plan().retrySizes().stream()
            .map(size -> (size.bytes() + (1 << 20) - 1) >> 20 << 20)
            .toList();
    this.present = step.jobInfo().request();
  }

  boolean hasRequeued() {
    return requeued;
  }

  /**
   * Starts a later run's output with its story, since Slurm has emptied that unless the job has
   * {@code --open-mode=append}.
   */
  void tellStory() {
    MemoryRequest now = present;
    if (now == null || !sizes.contains(now.bytes())) {
      return;
    }
    Optional<Long> before = sizes.stream().filter(size -> size < now.bytes()).max(Long::compare);
    // Only the controller can tell a batch step that has just started which run it is.
    story =
        Daemons.start(
            "stepfence-retry",
            () -> {
              try {
                long restarts = slurm.submission(job).restarts();
                if (restarts > 0) {
                  running.tell(
                      "job "
                          + job.shown()
                          + ": run "
                          + (restarts + 1)
                          + " has "
                          + now
                          + ", which --fence-retry-mem gives a job that ran out of memory "
                          + before
                              .map(size -> "with up to " + new MemoryRequest(now.per(), size))
                              .orElse("with less")
                          + ".");
                }
              } catch (IOException e) {
                LOG.warn("cannot tell job {} which run it is: {}", job.shown(), e.getMessage());
              }
            });
  }

  /** A short script can end before its story is told. */
  void awaitStory(Duration atMost) {
    Poll.until(atMost, () -> story == null || !story.isAlive());
  }

  JobRelay.RetryOutcome requeue() {
    if (present == null || present.per().equals(MemoryRequest.GPU)) {
      return refuse(
          "the job has neither --mem nor --mem-per-cpu for a size to replace",
          JobRelay.RetryOutcome.REFUSED);
    }
    if (job.shown().contains("+")) {
      return refuse(
          "a heterogeneous job has a size for each component", JobRelay.RetryOutcome.REFUSED);
    }
    Optional<MemoryRequest> next =
        sizes.stream()
            .filter(size -> size > present.bytes())
            .findFirst()
            .map(size -> new MemoryRequest(present.per(), size));
    if (next.isEmpty()) {
      return refuse("no size is above its " + present, JobRelay.RetryOutcome.EXHAUSTED);
    }
    undecided.set(true);
    try {
      return requeue(present, next.get());
    } catch (IOException e) {
      return refuse(String.valueOf(e.getMessage()), JobRelay.RetryOutcome.REFUSED);
    } finally {
      undecided.set(false);
    }
  }

  /** The step can wait no longer, and a job that has ended is not requeued. */
  void giveUp() {
    if (undecided.getAndSet(false)) {
      refuse(
          "Slurm did not answer before the job ended; submit it again with more memory",
          JobRelay.RetryOutcome.REFUSED);
    }
  }

  private JobRelay.RetryOutcome requeue(MemoryRequest had, MemoryRequest next) throws IOException {
    Requeuer.Submission submission = slurm.submission(job);
    if (!submission.isRunning()) {
      return refuse(HAS_ENDED, JobRelay.RetryOutcome.REFUSED);
    }
    if (!submission.mayRequeue()) {
      return refuse(
          "the job may not be requeued; submit it with --requeue", JobRelay.RetryOutcome.REFUSED);
    }
    if (submission.restarts() >= sizes.size() + SPARE_RESTARTS) {
      return refuse(
          "the job has been restarted " + submission.restarts() + " times",
          JobRelay.RetryOutcome.EXHAUSTED);
    }
    Optional<String> rejection = slurm.partitionsLimit(job, submission, next);
    if (rejection.isEmpty()) {
      rejection = slurm.rejection(job, submission, next);
      // The trial is not quite the job. If its present size fails too, the size is not the cause.
      rejection =
          rejection.isPresent() && slurm.rejection(job, submission, had).isPresent()
              ? Optional.empty()
              : rejection;
    }
    if (rejection.isPresent()) {
      return refuse(
          "Slurm rejects " + next + ": " + Text.quoted(rejection.get()),
          JobRelay.RetryOutcome.EXHAUSTED);
    }
    if (!undecided.getAndSet(false)) {
      return JobRelay.RetryOutcome.REFUSED;
    }
    running.tell(
        "job "
            + job.shown()
            + ": ran out of memory with "
            + had
            + ", and is requeued to run with "
            + next
            + ".");
    Optional<String> failure = Optional.empty();
    try {
      slurm.requeue(job);
    } catch (IOException e) {
      failure = Optional.of(String.valueOf(e.getMessage()));
    }
    // A call that failed may have taken effect, and one that succeeded may have done nothing.
    if (!hasRestartedSince(submission).orElse(failure.isEmpty())) {
      return refuse(failure.orElse(HAS_ENDED), JobRelay.RetryOutcome.REFUSED);
    }
    requeued = true;
    resize(next);
    return JobRelay.RetryOutcome.REQUEUED;
  }

  /** Empty if the controller does not say. */
  private Optional<Boolean> hasRestartedSince(Requeuer.Submission before) {
    try {
      return Optional.of(slurm.submission(job).restarts() != before.restarts());
    } catch (IOException e) {
      LOG.warn("cannot confirm that job {} is requeued: {}", job.shown(), e.getMessage());
      return Optional.empty();
    }
  }

  // With its old size it would only die again, and with a rejected one it would wait for ever.
  private void resize(MemoryRequest next) {
    for (int attempt = 1; ; attempt++) {
      try {
        slurm.setMemory(job, next);
        return;
      } catch (IOException e) {
        if (attempt == 1) {
          running.tell(
              "job "
                  + job.shown()
                  + ": cannot give it "
                  + next
                  + ": "
                  + e.getMessage()
                  + "; if that lasts, the job is cancelled.");
        }
        if (attempt == ATTEMPTS) {
          cancel();
          return;
        }
        LockSupport.parkNanos(PAUSE.toNanos());
      }
    }
  }

  private void cancel() {
    try {
      slurm.cancel(job);
    } catch (IOException e) {
      running.tell(
          "job "
              + job.shown()
              + ": cannot cancel it either: "
              + e.getMessage()
              + "; if it is still queued, check its memory with squeue, or cancel it.");
    }
  }

  private JobRelay.RetryOutcome refuse(String why, JobRelay.RetryOutcome outcome) {
    running.tell("job " + job.shown() + NO_RETRY + why + ".");
    return outcome;
  }
}

package org.stepfence.proctrack.retry;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import org.stepfence.accounting.MemoryRequest;
import org.stepfence.api.RunningStep;
import org.stepfence.api.StepHook;
import org.stepfence.proctrack.job.StepOutline;
import org.stepfence.proctrack.kernel.Proc;
import org.stepfence.proctrack.kernel.Threads;
import org.stepfence.proctrack.relay.JobRelay;
import org.stepfence.proctrack.relay.JobRelay.RetryOutcome;

/** {@code --fence-retry-mem}, in the batch step. */
public final class Retry {
  /** For a job that runs out of memory before its story has been read. */
  private static final Duration WAIT_FOR_STORY = Duration.ofSeconds(3);

  private static final Duration PAUSE = Duration.ofSeconds(1);

  private final Retries retries;
  private final StepOutline step;
  private final RunningStep running;
  private final Requeuer.OwnedJob job;
  private final List<Long> groups;
  private final Proc.Identity origin;
  private final List<Long> sizes;
  private final @Nullable MemoryRequest present;
  private final Opening opening;
  private volatile @Nullable Thread teller;
  private volatile @Nullable Order order;
  private volatile Requeue.Result result = Requeue.Result.UNFINISHED;
  private volatile boolean stepRuns = true;
  private boolean canTell = true;

  Retry(Retries retries, StepOutline step, StepHook hook) {
    this.retries = retries;
    this.step = step;
    this.running = hook.running();
    this.job = new Requeuer.OwnedJob(step.key().jobId(), step.key().uid(), hook.job().gid());
    this.groups = hook.job().supplementaryGids();
    this.origin = retries.proc.identify(hook.step().slurmstepdPid());
    // Slurm counts in MiB.
    this.sizes =
        step.plan().retrySizes().stream()
            .map(size -> (size.bytes() + (1 << 20) - 1) >> 20)
            .toList();
    this.present = step.jobInfo().request();
    this.opening = new Opening(retries, step);
  }

  /** Tells a later run its story, or takes up the retry that another JVM had begun. */
  public void begin(JobRelay relay, boolean resumes) {
    relay.retryWith(this::takeTurn);
    MemoryRequest now = present;
    if (resumes) {
      Optional<Order> begun = retries.orders.find(job.id(), origin);
      order = begun.orElse(null);
      begun.ifPresent(it -> relay.retry(it.mustEnd));
    } else if (now != null) {
      teller =
          Threads.start("stepfence-retry", () -> opening.tell(output(), now, sizes, this::tell));
    }
  }

  private JobOutputs.Output output() {
    return new JobOutputs.Output(job, groups, retries.outputs.locate(origin.pid()));
  }

  /** A short script can end before its story is told. */
  public void awaitStory(Duration atMost) {
    Threads.awaitEnd(teller, atMost);
  }

  /** Whether the job has been requeued, or still may be. */
  public boolean mayRunAgain() {
    return order != null && (result == Requeue.Result.UNFINISHED || result == Requeue.Result.DONE);
  }

  /** As {@link JobRelay.Retrier}. */
  private RetryOutcome takeTurn(String cause, boolean mustEnd) {
    Order open = order;
    if (open == null) {
      if (present == null || present.per().equals(MemoryRequest.GPU)) {
        return refuse(
            "the job has neither --mem nor --mem-per-cpu for a size to replace",
            RetryOutcome.REFUSED);
      }
      if (step.shownJob().contains("+")) {
        return refuse(Eligibility.HETEROGENEOUS, RetryOutcome.REFUSED);
      }
      awaitStory(WAIT_FOR_STORY);
      open = newOrder(present, cause, mustEnd);
      if (open.nextSize().isEmpty()) {
        return refuse("no size is above its " + open.had, RetryOutcome.EXHAUSTED);
      }
      retries.orders.save(open);
      order = open;
    } else if (open.stage != Order.Stage.WATCHED) {
      pauseFor(open);
    }
    return carryOn(open);
  }

  private Order newOrder(MemoryRequest shown, String cause, boolean mustEnd) {
    Optional<Story> story = opening.story();
    MemoryRequest had =
        story.map(it -> Sizes.like(shown, it.askedIfShown(Sizes.of(shown)))).orElse(shown);
    Order made = new Order(output(), step.shownJob(), origin, retries.clock.instant(), had, sizes);
    made.story = story.map(Story::lines).orElse(List.of());
    made.cause = cause;
    made.mustEnd = mustEnd;
    return made;
  }

  private void pauseFor(Order open) {
    LockSupport.parkNanos(
        Math.max(PAUSE.toNanos(), Duration.between(retries.clock.instant(), open.due).toNanos()));
  }

  private RetryOutcome carryOn(Order open) {
    if (open.stage != Order.Stage.WATCHED) {
      // Once the step has handed over, the order in memory may be out of date.
      result =
          retries
              .orders
              .alone(
                  open,
                  () -> canTell() ? retries.takeTurn(open, this::tell, () -> stepRuns) : result)
              .orElse(result);
    }
    return switch (result) {
      case REFUSED -> RetryOutcome.REFUSED;
      case EXHAUSTED -> RetryOutcome.EXHAUSTED;
      case DONE -> RetryOutcome.REQUEUED;
      case UNFINISHED ->
          switch (open.stage) {
            case ASKED -> RetryOutcome.DELAYED;
            case WATCHED -> RetryOutcome.REQUEUED;
            case REQUEUED, RESIZED, DOOMED -> RetryOutcome.RESIZING;
          };
    };
  }

  /** At the step's end, which can wait no longer. */
  public void handOver() {
    stepRuns = false;
    Order open = order;
    if (open != null && result == Requeue.Result.UNFINISHED) {
      Order.Stage stage = open.stage;
      if (stage == Order.Stage.ASKED || stage == Order.Stage.REQUEUED) {
        // With /run full, nobody will find the order.
        boolean isSaved = retries.orders.find(job.id(), origin).isPresent();
        tell(
            "job "
                + step.shownJob()
                + ": Slurm has not yet "
                + (stage == Order.Stage.ASKED ? "requeued it" : "changed its size")
                + " for --fence-retry-mem"
                + (isSaved ? "; this node keeps trying." : "."));
      }
      if (!step.host().isService()) {
        // The shell that waits for an embedded step then starts a sweep that waits.
        retries.store.askForSweep();
      }
    }
    abandon();
  }

  /** The shim has gone away, and another JVM may take the step over. */
  public synchronized void abandon() {
    canTell = false;
    retries.wake();
  }

  private synchronized boolean canTell() {
    return canTell;
  }

  private synchronized boolean tell(String lines) {
    if (canTell) {
      running.tell(lines);
    }
    return canTell;
  }

  private RetryOutcome refuse(String why, RetryOutcome outcome) {
    tell(Narrator.noRetry(step.shownJob(), why));
    return outcome;
  }
}

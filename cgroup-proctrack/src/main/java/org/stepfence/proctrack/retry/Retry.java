package org.stepfence.proctrack.retry;

import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import org.stepfence.accounting.MemoryRequest;
import org.stepfence.accounting.Sized;
import org.stepfence.api.RunningStep;
import org.stepfence.api.StepHook;
import org.stepfence.proctrack.job.Job;
import org.stepfence.proctrack.job.StepOutline;
import org.stepfence.proctrack.kernel.Proc;
import org.stepfence.proctrack.kernel.Threads;
import org.stepfence.proctrack.plan.Plan;
import org.stepfence.proctrack.relay.JobRelay;
import org.stepfence.proctrack.relay.JobRelay.RetryOutcome;
import org.stepfence.proctrack.relay.Message;
import org.stepfence.spi.TaskExits;

/** {@code --fence-retry-mem} and {@code RequeueVictims}, in the batch step. */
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
  private volatile boolean scriptHasEnded;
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
  public void begin(JobRelay relay, long script, boolean resumes) {
    relay.retryWith(this::takeTurn);
    Plan plan = step.plan();
    if (resumes) {
      Optional<Order> begun = retries.orders.find(job.id(), origin);
      order = begun.orElse(null);
      begun.ifPresent(it -> relay.rerun(it.cause, it.request));
    } else if (!sizes.isEmpty()
        || plan.node().isPresent()
        || plan.user().isPresent()
        || plan.loan().isPresent()
        || step.jobState().settings().takesSizedJobs()) {
      teller =
          Threads.start(
              "stepfence-retry",
              () -> {
                if (!sizes.isEmpty() || isLaterRun(script)) {
                  opening.tell(output(), present, sizes, this::tell);
                }
              });
    }
  }

  // Slurm tells only the script itself, and at its end also us.
  private boolean isLaterRun(long script) {
    Threads.until(
        WAIT_FOR_STORY,
        () -> scriptHasEnded || retries.proc.text(script, "environ").contains("SLURM_JOB_ID="));
    return retries.proc.text(script, "environ").contains("SLURM_RESTART_COUNT=")
        || (!retries.proc.isAlive(script)
            && Threads.until(WAIT_FOR_STORY, () -> scriptHasEnded)
            && step.shape().restartCount() > 0);
  }

  /**
   * A script that was signalled for its job's limit and then fails has saved its work, or tried to.
   */
  public void scriptEnded(JobRelay relay, @Nullable TaskExits exits) {
    if (exits != null && exits.failed() && !exits.stopped() && !sizes.isEmpty()) {
      step.job()
          .text(Job.Mark.NEARED)
          .ifPresent(
              cause ->
                  relay.rerun(
                      cause, new Message.Rerun(job.id(), false, Message.Reason.SAVED, 1, "")));
    }
  }

  private JobOutputs.Output output() {
    return new JobOutputs.Output(job, groups, retries.outputs.locate(origin.pid()));
  }

  /** A short script can end before its story is told. */
  public void awaitStory(Duration atMost) {
    scriptHasEnded = true;
    Threads.awaitEnd(teller, atMost);
  }

  /** As {@link JobRelay.Retrier}. */
  private RetryOutcome takeTurn(String cause, Message.Rerun request) {
    Order open = order;
    if (open == null) {
      boolean gaveWay = request.reason() == Message.Reason.GAVE_WAY;
      if (!gaveWay && sizes.isEmpty()) {
        return RetryOutcome.NOT_ASKED;
      }
      MemoryRequest had =
          present == null || present.per().equals(MemoryRequest.GPU) ? null : present;
      boolean isHeterogeneous = step.shownJob().contains("+");
      if (!gaveWay && (had == null || isHeterogeneous)) {
        return refuse(
            had == null
                ? "the job has neither --mem nor --mem-per-cpu for a size to replace"
                : Eligibility.HETEROGENEOUS,
            RetryOutcome.REFUSED);
      }
      Threads.awaitEnd(teller, WAIT_FOR_STORY);
      open =
          newOrder(
              Objects.requireNonNullElse(had, new MemoryRequest(MemoryRequest.NODE, 0)),
              cause,
              request);
      if (gaveWay) {
        long grown = (long) Math.ceil(Sizes.of(open.had) * request.growth());
        open.had = step.jobState().settings().sized().map(Sized::reserved).orElse(open.had);
        open.sizes = grown > Sizes.of(open.had) && !isHeterogeneous ? List.of(grown) : List.of();
      } else if (open.nextSize().isEmpty()) {
        return refuse("no size is above its " + open.had, RetryOutcome.EXHAUSTED);
      }
      retries.orders.save(open);
      order = open;
    } else if (result == Requeue.Result.UNFINISHED && open.stage != Order.Stage.WATCHED) {
      pauseFor(open);
    }
    return carryOn(open);
  }

  private Order newOrder(MemoryRequest shown, String cause, Message.Rerun request) {
    Optional<Story> story = opening.story();
    MemoryRequest had =
        story.map(it -> Sizes.like(shown, it.askedIfShown(Sizes.of(shown)))).orElse(shown);
    Order made =
        new Order(output(), step.shownJob(), origin, retries.clock.instant(), had, sizes, request);
    made.story = story.map(Story::lines).orElse(List.of());
    made.cause = cause;

    return made;
  }

  private void pauseFor(Order open) {
    LockSupport.parkNanos(
        Math.max(PAUSE.toNanos(), Duration.between(retries.clock.instant(), open.due).toNanos()));
  }

  private RetryOutcome carryOn(Order open) {
    if (result == Requeue.Result.UNFINISHED && open.stage != Order.Stage.WATCHED) {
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
                + (open.gaveWay() ? "" : " for --fence-retry-mem")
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

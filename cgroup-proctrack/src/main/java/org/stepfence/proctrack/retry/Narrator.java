package org.stepfence.proctrack.retry;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import org.stepfence.accounting.MemoryRequest;
import org.stepfence.proctrack.kernel.Log;
import org.stepfence.spi.Text;

/**
 * Tells a job's user what becomes of a requeue, and leaves the story for later.
 *
 * @param step tells a line and says so, as long as the batch step can
 */
record Narrator(Order order, JobOutputs outputs, Predicate<String> step) {
  private static final Log LOG = new Log(Narrator.class);

  static String noRetry(String job, String why) {
    return "job " + job + ": no retry with --fence-retry-mem, since " + why + ".";
  }

  /** In each line that tells of a requeue. */
  static final String REQUEUED = ", and is requeued to run ";

  void refused(String why) {
    tell(
        order.gaveWay()
            ? "job "
                + order.shown
                + ": it gave way to other jobs, but is not requeued, since "
                + why
                + "."
            : noRetry(order.shown, why));
  }

  /** The job cannot start before this returns. */
  void requeued(Optional<MemoryRequest> got, JobView job) {
    String what =
        switch (order.request.reason()) {
          case RAN_OUT -> "ran out of memory with " + order.had;
          case SAVED -> "came near its memory limit with " + order.had + " and ended";
          case GAVE_WAY ->
              order.request.growth() > 1
                  ? "was killed to give back the memory that it had borrowed"
                  : order.request.avoid().isEmpty()
                      ? "was killed to make room for other jobs"
                      : "was killed because of what ended jobs left in memory";
        };
    String elsewhere = order.avoided ? ", but not on " + order.request.avoid() : "";
    tell(
        "job "
            + order.shown
            + ": "
            + what
            + REQUEUED
            + got.map(size -> "with " + size).orElse("again")
            + elsewhere
            + ". Its script starts anew by itself, so do not submit it again.");
    long run = order.restarts + 1;
    List<String> lines = new ArrayList<>(order.story);
    lines.add(
        "job "
            + order.shown
            + ": run "
            + run
            + " "
            + what
            + (order.gaveWay() ? ", and was requeued." : "."));
    if (!order.cause.isEmpty()) {
      lines.add("  " + order.cause);
    }
    long size = order.gaveWay() && order.had.isPerNode() ? 0 : got.map(Sizes::of).orElse(0L);
    outputs.leaveNote(order.output, new Story(run + 1, size, job.minMemory(), lines).encode());
  }

  /** {@code failure} is why it could not be cancelled either. */
  void cancelled(String why, Optional<String> failure) {
    String end =
        failure.isEmpty()
            ? "the job is cancelled"
            : "cannot cancel it either: "
                + failure.get()
                + "; if it is still queued, check its memory with squeue, or cancel it";
    tell("job " + order.shown + ": " + why + "; " + end + ".");
    neverRan();
  }

  /** It was resized, but has ended without another run. */
  void neverRan() {
    var unused = outputs.takeNote(order.output, REQUEUED);
  }

  private void tell(String line) {
    if (step.test(line)) {
      return;
    }
    LOG.info("{}", line);
    outputs.append(order.output, "stepfence: " + Text.printable(line));
  }
}

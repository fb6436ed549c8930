package org.stepfence.proctrack.retry;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import org.stepfence.accounting.MemoryRequest;
import org.stepfence.proctrack.kernel.Log;
import org.stepfence.spi.Text;

/**
 * Tells a job's user what becomes of {@code --fence-retry-mem}, and leaves the story for later.
 *
 * @param step tells a line and says so, as long as the batch step can
 */
record Narrator(Order order, JobOutputs outputs, Predicate<String> step) {
  private static final Log LOG = new Log(Narrator.class);

  static String noRetry(String job, String why) {
    return "job " + job + ": no retry with --fence-retry-mem, since " + why + ".";
  }

  /** How the line about a retry starts. */
  static String ranOut(String job) {
    return "job " + job + ": ran out of memory with ";
  }

  void refused(String why) {
    tell(noRetry(order.shown, why));
  }

  /** The job cannot start before this returns. */
  void resized(MemoryRequest got, JobView job) {
    tell(ranOut(order.shown) + order.had + ", and is requeued to run with " + got + ".");
    long run = order.restarts + 1;
    List<String> lines = new ArrayList<>(order.story);
    lines.add("job " + order.shown + ": run " + run + " ran out of memory with " + order.had + ".");
    if (!order.cause.isEmpty()) {
      lines.add("  " + order.cause);
    }
    outputs.leaveNote(
        order.output, new Story(run + 1, Sizes.of(got), job.minMemory(), lines).encode());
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
    var unused = outputs.takeNote(order.output, ranOut(order.shown));
  }

  private void tell(String line) {
    if (step.test(line)) {
      return;
    }
    LOG.info("{}", line);
    outputs.append(order.output, "stepfence: " + Text.printable(line));
  }
}

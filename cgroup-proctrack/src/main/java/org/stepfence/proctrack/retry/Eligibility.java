package org.stepfence.proctrack.retry;

import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/** What a job's state and reason allow. Pure. */
final class Eligibility {
  static final String HETEROGENEOUS = "a heterogeneous job has a size for each component";

  private static final Duration CLOCK_SKEW = Duration.ofSeconds(5);
  private static final Set<String> PASSING =
      Set.of("CONFIGURING", "RESIZING", "SIGNALING", "STOPPED", "STAGE_OUT");

  /** Limits on one job, which no other job's end can lift. More memory can bring more CPUs. */
  private static final Pattern FOR_EVER =
      Pattern.compile(
          "MaxMemPerLimit|PartitionConfig"
              + "|(QOS|Assoc)Max(Mem|Memory|Cpu|Billing)(Minutes)?Per(Job|Node)(Limit)?");

  private Eligibility() {}

  /** Whether its state says nothing yet. */
  static boolean isUnsettled(JobView job, boolean stepRuns) {
    return PASSING.contains(job.state()) || (job.state().equals("COMPLETING") && !stepRuns);
  }

  /** Why the job is not to be requeued. */
  static Optional<String> refusal(Order order, JobView job, boolean stepRuns) {
    String state = job.state();
    if (!stepRuns
        && order.restarts == Order.UNKNOWN
        && (state.equals("PENDING") || job.start().isAfter(order.since.plus(CLOCK_SKEW)))) {
      return Optional.of("the job has been requeued for another reason");
    }
    if (!stepRuns && state.equals("COMPLETED")) {
      // Jobs that depend on its success may be under way.
      return Optional.of("the job had ended as COMPLETED by the time that Slurm answered");
    }
    // While its batch step runs, a job that has ended was ended by someone.
    boolean failed = !stepRuns && (state.equals("OUT_OF_MEMORY") || state.equals("FAILED"));
    if (!job.isRunning() && !failed) {
      return Optional.of("the job has been cancelled, or has ended");
    }
    if (job.shown().contains("+") && !order.gaveWay()) {
      return Optional.of(HETEROGENEOUS);
    }
    return job.mayRequeue()
        ? Optional.empty()
        : Optional.of("the job may not be requeued; submit it with --requeue");
  }

  /** With several partitions, the reason may be true of only one of them. */
  static boolean canNeverStart(JobView job) {
    return (job.isHeld() && job.reason().equals("BadConstraints"))
        || (job.partitions().size() == 1 && FOR_EVER.matcher(job.reason()).matches());
  }

  /** Whether it waits for a limit of its association or QOS on one job's memory. */
  static boolean isTooLargeAlone(JobView job) {
    return job.reason().matches("(QOS|Assoc)MaxMem(ory)?Per(Job|Node)");
  }
}

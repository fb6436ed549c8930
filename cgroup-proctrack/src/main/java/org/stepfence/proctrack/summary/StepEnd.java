package org.stepfence.proctrack.summary;

import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.stepfence.accounting.Outcome;
import org.stepfence.accounting.StepRecord;
import org.stepfence.api.JobEnd;
import org.stepfence.api.StepId;
import org.stepfence.proctrack.job.Job;
import org.stepfence.proctrack.job.StepOutline;
import org.stepfence.spi.TaskExits;

/**
 * How a step ended. The node sees that by itself, but for why Slurm stopped a job, and how a job
 * without a script ended. Only those cost the controller a call, one for each job.
 */
record StepEnd(StepOutline step) {
  private static final Duration LONGEST_CALL = Duration.ofSeconds(3);

  /** {@code exits} is null if no task's end was seen. */
  Outcome of(StepRecord record, @Nullable TaskExits exits, boolean sumsJobUp) {
    Outcome running = record.outcome() == null ? Outcome.NONE : record.outcome();
    if (step.is(StepId.Special.EXTERN)) {
      Optional<JobEnd> known =
          sumsJobUp && !step.job().has(Job.Mark.SUMMED_UP) ? ask() : Optional.empty();
      return known.isEmpty() ? running : running.ended(known.get(), true, null, null);
    }
    boolean isJob = step.shape().isScript() || step.shape().isWholeJob();
    JobEnd end =
        record.kills() > 0
            ? JobEnd.OUT_OF_MEMORY
            : exits == null
                ? JobEnd.UNKNOWN
                : exits.stopped()
                    ? JobEnd.STOPPED
                    : exits.failed() ? JobEnd.FAILED : JobEnd.COMPLETED;
    // mpirun ends its daemons as it likes, and Slurm ends whatever outlives the script.
    if (!isJob
        && (step.shape().isLauncherDaemon()
            || (end != JobEnd.COMPLETED && step.job().has(Job.Mark.OVER)))) {
      return running;
    }
    if (isJob && end == JobEnd.STOPPED && step.shape().nodeId() == 0) {
      end = record.hadKill() ? JobEnd.OUT_OF_MEMORY : ask().orElse(end);
    }
    return running.ended(
        end, isJob, exits == null ? null : exits.worst(), isJob ? null : record.step());
  }

  private Optional<JobEnd> ask() {
    return step.host()
        .slurm()
        .jobEnd(Collections.min(List.of(LONGEST_CALL, step.host().timeLeft().dividedBy(4))));
  }
}

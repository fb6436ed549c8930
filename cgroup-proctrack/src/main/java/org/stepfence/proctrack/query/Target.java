package org.stepfence.proctrack.query;

import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.stepfence.accounting.JobId;
import org.stepfence.api.StepId;
import org.stepfence.proctrack.job.Job;
import org.stepfence.proctrack.job.StepState;
import org.stepfence.proctrack.job.Store;

/** A job, a whole array, or one step of theirs. */
public record Target(JobId job, Optional<StepId> step) {
  /** Throws {@link IllegalArgumentException} with the cause and the fix. */
  public static Target parse(String text) {
    String[] parts = text.strip().toLowerCase(Locale.ROOT).split("\\.", 2);
    JobId job;
    try {
      job = JobId.parse(parts[0]);
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException(
          "not a job or step; write one such as 1234, 1030_2, 1034+1, 1234.0 or 1234.batch", e);
    }
    Optional<StepId> step = parts.length == 1 ? Optional.empty() : StepId.parse(parts[1]);
    if (parts.length > 1 && step.isEmpty()) {
      throw new IllegalArgumentException("a step is a number, batch, extern or interactive");
    }
    return new Target(job, step);
  }

  /** Whether a step of the job is meant. */
  public boolean covers(String stepId) {
    return step.isEmpty() || step.get().toString().equals(stepId);
  }

  /** The jobs that are meant, on all nodes of this machine. */
  List<Job> jobsIn(Store store) {
    return store.jobs().stream().filter(one -> job.covers(one.id(), one.name())).toList();
  }

  /** The steps that are meant, the oldest first. */
  List<StepState> stepsOf(Job folder) {
    return folder.steps().stream()
        .filter(state -> covers(state.key().stepId().toString()))
        .toList();
  }

  /** As {@link #parse} reads it. */
  String text() {
    return job + step.map(id -> "." + id).orElse("");
  }

  @Override
  public String toString() {
    return (step.isPresent() ? "step " : "job ") + text();
  }
}

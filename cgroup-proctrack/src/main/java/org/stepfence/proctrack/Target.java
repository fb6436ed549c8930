package org.stepfence.proctrack;

import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.stepfence.api.StepId;
import org.stepfence.proctrack.state.StepState;
import org.stepfence.proctrack.state.Store;

/** A job, or one of its steps. */
public record Target(long job, Optional<StepId> step) {
  private static final Pattern FORM = Pattern.compile("([0-9]{1,10})(?:\\.([0-9a-z]+))?");

  /** Throws {@link IllegalArgumentException} with the cause and the fix. */
  public static Target parse(String text) {
    Matcher form = FORM.matcher(text.strip().toLowerCase(Locale.ROOT));
    if (!form.matches()) {
      throw new IllegalArgumentException(
          text.matches("[0-9]+[_+][0-9]+.*")
              ? "each part of an array or heterogeneous job has an id of its own; 'squeue -o \"%i %A\"' shows it"
              : "not a job or step; write one such as 1234, 1234.0 or 1234.batch");
    }
    Optional<StepId> step = Optional.ofNullable(form.group(2)).flatMap(StepId::parse);
    if (form.group(2) != null && step.isEmpty()) {
      throw new IllegalArgumentException("a step is a number, batch, extern or interactive");
    }
    return new Target(Long.parseLong(form.group(1)), step);
  }

  /** Whether a step of the job is meant. */
  boolean covers(String stepId) {
    return step.isEmpty() || step.get().toString().equals(stepId);
  }

  /** The steps that are meant on one node, the oldest first. */
  List<StepState> stepsOn(Store store, String node) {
    return store.job(node, job).steps().stream()
        .filter(state -> covers(state.key().stepId().toString()))
        .toList();
  }

  @Override
  public String toString() {
    return step.map(id -> "step " + job + "." + id).orElse("job " + job);
  }
}

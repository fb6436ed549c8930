package org.stepfence.proctrack.job;

import java.util.Map;
import java.util.Optional;
import org.stepfence.api.ArrayElement;
import org.stepfence.api.StepFacts;
import org.stepfence.api.StepId;
import org.stepfence.api.TaskInit;

/**
 * Which element of an array a job is. Slurm says so only to the batch step, and elsewhere goes by
 * {@code SLURM_ARRAY_*}, which scripts change and the jobs that they submit inherit. So the batch
 * step tells the others, in a variable that has the job's own id and so fits no other job.
 */
public final class ElementName {
  private static final String VARIABLE = "SLURM_STEPFENCE_ELEMENT";

  private ElementName() {}

  public static void export(TaskInit hook) {
    if (hook.step().id() == StepId.Special.BATCH && hook.job().arrayElement().isPresent()) {
      hook.environment().set(VARIABLE, hook.job().id() + ":" + of(hook.job().arrayElement().get()));
    }
  }

  static String of(ArrayElement element) {
    return element.arrayJobId() + "_" + element.taskId();
  }

  static Optional<ArrayElement> find(StepFacts hook, Map<String, String> variables) {
    if (hook.step().id() == StepId.Special.BATCH) {
      return hook.job().arrayElement();
    }
    String value = variables.get(VARIABLE);
    if (value == null || !value.matches(hook.job().id() + ":[0-9]{1,10}_[0-9]{1,10}")) {
      return Optional.empty();
    }
    String[] numbers = value.split("[:_]", -1);
    return Optional.of(new ArrayElement(Long.parseLong(numbers[1]), Long.parseLong(numbers[2])));
  }
}

package org.stepfence.proctrack;

import java.util.Optional;
import org.stepfence.api.Environment;
import org.stepfence.api.Task;
import org.stepfence.proctrack.plan.Limit;
import org.stepfence.proctrack.plan.Plan;

/**
 * The {@code STEPFENCE_*} variables. One that does not apply is removed, lest an outer step's show
 * through.
 */
final class TaskVariables {
  private TaskVariables() {}

  static void set(Environment environment, Plan plan, Task task) {
    set(environment, "STEPFENCE_JOB_MEM", mebibytes(plan.job()));
    set(environment, "STEPFENCE_STEP_MEM", mebibytes(plan.step()));
    set(environment, "STEPFENCE_TASK_MEM", mebibytes(plan.tasks().get(task.localId())));
    set(environment, "STEPFENCE_JOB_CPUSET", plan.jobCpus().toString());
    set(environment, "STEPFENCE_STEP_CPUSET", plan.stepCpus().toString());
  }

  private static String mebibytes(Optional<Limit> limit) {
    return limit.isEmpty() ? "" : Long.toString(limit.get().size().mebibytes());
  }

  private static void set(Environment environment, String name, String value) {
    if (value.isEmpty()) {
      environment.unset(name);
    } else {
      environment.set(name, value);
    }
  }
}

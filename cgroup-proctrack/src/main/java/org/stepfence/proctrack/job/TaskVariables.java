package org.stepfence.proctrack.job;

import java.util.Optional;
import java.util.OptionalLong;
import org.stepfence.accounting.Sized;
import org.stepfence.api.Environment;
import org.stepfence.api.Rlimit;
import org.stepfence.api.Size;
import org.stepfence.api.TaskInit;
import org.stepfence.proctrack.job.Step.FencedStep;
import org.stepfence.proctrack.kernel.Proc;
import org.stepfence.proctrack.plan.Limit;
import org.stepfence.proctrack.plan.Plan;

/**
 * What a task can read of its limits: the {@code STEPFENCE_*} variables, and {@code RLIMIT_RSS}.
 */
final class TaskVariables {
  private TaskVariables() {}

  static void set(TaskInit hook, Step step) {
    Environment environment = hook.environment();
    StepOutline outline = step.planned().orElseThrow();
    Plan plan = outline.plan();
    set(environment, "STEPFENCE_JOB_MEM", mebibytes(plan.effectiveJob()));
    set(environment, "STEPFENCE_STEP_MEM", mebibytes(plan.effectiveStep()));
    set(environment, "STEPFENCE_TASK_MEM", mebibytes(plan.effectiveTask(hook.task().localId())));
    set(environment, "STEPFENCE_JOB_CPUSET", plan.jobCpus().toString());
    set(environment, "STEPFENCE_STEP_CPUSET", plan.stepCpus().toString());
    outline
        .jobState()
        .settings()
        .sized()
        .ifPresent(sized -> showRequest(environment, outline, sized));
    if (step instanceof FencedStep fenced) {
      lowerRssLimit(hook, plan, fenced.cgroups().proc());
    }
  }

  private static void showRequest(Environment environment, StepOutline step, Sized sized) {
    long asked = sized.asked().bytes() >> 20;
    if (step.shape().isScript()) {
      environment.set(
          sized.asked().isPerNode() ? "SLURM_MEM_PER_NODE" : "SLURM_MEM_PER_CPU",
          Long.toString(asked));
    }
    // By this the shim scales the task's rlimits up, and the memory of its sruns down.
    environment.set(
        "SLURM_STEPFENCE_SIZED",
        step.key().jobId() + " " + asked + " " + (sized.reservedBytes() >> 20));
  }

  /** Linux ignores it, but programs size themselves by it. Slurm sets it to the step's memory. */
  private static void lowerRssLimit(TaskInit hook, Plan plan, Proc proc) {
    Optional<Limit> limit = plan.effectiveTask(hook.task().localId());
    Optional<Size> slurms = plan.stepShare();
    if (limit.isEmpty()
        || (slurms.isPresent() && slurms.get().compareTo(limit.get().size()) <= 0)) {
      return;
    }
    long bytes = limit.get().size().bytes();
    if (bytes < proc.hardRssLimit(hook.task().pid())) {
      hook.setRlimit(Rlimit.RSS, OptionalLong.of(bytes), OptionalLong.of(bytes));
      // Under --propagate, Slurm would complain that it cannot set the shell's larger one.
      hook.environment().unset("SLURM_RLIMIT_RSS");
    }
  }

  private static String mebibytes(Optional<Limit> limit) {
    return limit.isEmpty() ? "" : Long.toString(limit.get().size().mebibytes());
  }

  // One that does not apply is removed, lest an outer step's show through.
  private static void set(Environment environment, String name, String value) {
    if (value.isEmpty()) {
      environment.unset(name);
    } else {
      environment.set(name, value);
    }
  }
}

package org.stepfence.proctrack.plan;

import java.util.Optional;
import org.stepfence.api.JobMemory;
import org.stepfence.api.LimitKind;
import org.stepfence.api.Size;

/** What a plan obliges us to tell the user at launch. */
public final class Notices {
  private Notices() {}

  /** Why the step cannot have its {@code --fence-min-task-mem}, if it cannot. */
  public static Optional<String> unmetMinimum(Plan plan) {
    if (plan.promised().isEmpty()) {
      return Optional.empty();
    }
    Size promised = plan.promised().get();
    Optional<Limit> atFault = plan.effectiveStep();
    long left =
        atFault.isEmpty() ? Long.MAX_VALUE : atFault.get().size().bytes() / plan.tasks().size();
    String sharing =
        plan.tasks().size() == 1
            ? ""
            : ", shared by " + plan.tasks().size() + " tasks on this node,";
    for (Optional<Limit> task : plan.tasks()) {
      if (task.isPresent() && task.get().size().bytes() < left) {
        atFault = task;
        left = task.get().size().bytes();
        sharing = "";
      }
    }
    // Rounded as limits are, so that a limit of the very size that was asked for keeps the promise.
    if (left >= new Limit(promised, LimitKind.TASK, "").size().bytes()) {
      return Optional.empty();
    }
    Limit limit = atFault.orElseThrow();
    return Optional.of(
        "cannot start the step: --fence-min-task-mem asks for "
            + promised
            + " per task, but "
            + limit
            + sharing
            + " leaves "
            + new Size(left)
            + ". "
            + Advice.toGetMore(limit.kind(), limit.origin()));
  }

  /** For a job that asked Slurm for more than the site lets it use. */
  public static Optional<String> capped(JobMemory asked, Plan plan, String node) {
    if (asked.size().isEmpty() || plan.job().isEmpty()) {
      return Optional.empty();
    }
    Limit limit = plan.job().get();
    if (limit.kind() == LimitKind.JOB || limit.size().compareTo(asked.size().get()) >= 0) {
      return Optional.empty();
    }
    return Optional.of(
        "this job asked for "
            + asked.size().get()
            + " on "
            + node
            + ", but "
            + limit
            + " holds it to less.");
  }
}

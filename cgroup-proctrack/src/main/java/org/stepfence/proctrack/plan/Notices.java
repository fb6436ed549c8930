package org.stepfence.proctrack.plan;

import java.util.Optional;
import org.stepfence.accounting.LimitRecord;
import org.stepfence.api.JobMemory;
import org.stepfence.api.LimitKind;
import org.stepfence.api.Size;
import org.stepfence.proctrack.config.JobSettings;
import org.stepfence.proctrack.config.OomPolicy;
import org.stepfence.proctrack.config.Setting;

/** What a plan obliges us to tell the user at launch. */
final class Notices {
  private Notices() {}

  static Optional<String> unmetMinimum(Plan plan) {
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
            + limit.recorded().advice());
  }

  static Optional<String> stepEndsForTask(JobSettings settings, Plan plan) {
    if (!plan.stepEndsForTask()) {
      return Optional.empty();
    }
    boolean sitesRule = settings.get(Setting.ON_OOM) == OomPolicy.TASK;
    return Optional.of(
        "a kill for memory will end the whole step, and not only one task as "
            + (sitesRule
                ? LimitRecord.forUsers(settings.origin(Setting.ON_OOM))
                : "--fence-oom=task")
            + " asks, since Slurm has put the step's tasks in one cgroup. "
            + (sitesRule
                ? "Ask"
                : "To end only the killed process, use --fence-oom=process; or ask")
            + " your admins to give each task a cgroup of its own.");
  }

  static Optional<String> capped(
      JobMemory allocated, JobSettings settings, Plan plan, String node) {
    // Without the factor, a request that Slurm does not schedule sets no limit to fall short of.
    Optional<Size> asked =
        settings.get(Setting.REQUESTED_MEMORY_FACTOR).isPresent() ? plan.share() : allocated.size();
    if (asked.isEmpty() || plan.job().isEmpty()) {
      return Optional.empty();
    }
    Limit limit = plan.job().get();
    if (limit.kind() == LimitKind.JOB || limit.size().compareTo(asked.get()) >= 0) {
      return Optional.empty();
    }
    return Optional.of(
        "this job asked for "
            + asked.get()
            + " on "
            + node
            + ", but "
            + limit
            + " holds it to less.");
  }
}

package org.stepfence.proctrack.supervise;

import java.nio.file.Path;
import java.util.Optional;
import org.stepfence.api.LimitKind;
import org.stepfence.api.Size;
import org.stepfence.api.Task;
import org.stepfence.proctrack.cgroup.Cgroups;
import org.stepfence.proctrack.cgroup.MemoryUse;
import org.stepfence.proctrack.plan.Limit;
import org.stepfence.proctrack.plan.Plan;
import org.stepfence.proctrack.state.Branch;
import org.stepfence.proctrack.state.JobFolder;
import org.stepfence.proctrack.step.FencedStep;

/** {@code WarnAt}: one warning, when memory that cannot be reclaimed nears a limit. */
final class EarlyWarning {
  private final Cgroups cgroups;
  private final FencedStep step;
  private boolean warned;

  EarlyWarning(Cgroups cgroups, FencedStep step) {
    this.cgroups = cgroups;
    this.step = step;
  }

  boolean isArmed() {
    return !warned && step.plan().warnAtPercent().isPresent() && !step.tasks().isEmpty();
  }

  Optional<String> check() {
    Optional<String> warning = isArmed() ? find() : Optional.empty();
    warned |= warning.isPresent();
    return warning;
  }

  private Optional<String> find() {
    Plan plan = step.plan();
    Branch memory = step.memory();
    for (Task task : step.tasks()) {
      Optional<String> warning =
          near(
              "rank " + step.ranks().of(task),
              step.taskCgroup(task),
              only(LimitKind.TASK, plan.effectiveTask(task.localId())));
      if (warning.isPresent()) {
        return warning;
      }
    }
    return near("this step", memory.step(), only(LimitKind.STEP, plan.effectiveStep()))
        .or(
            () ->
                near("this job", memory.job(), plan.effectiveJob())
                    .or(() -> memory.user().flatMap(user -> near("your jobs", user, plan.user())))
                    .or(() -> near("all jobs", memory.root(), plan.node()))
                    // The job's steps share these limits, and one warning serves them all.
                    .filter(warning -> step.job().mark(JobFolder.Mark.WARNED)));
  }

  private static Optional<Limit> only(LimitKind kind, Optional<Limit> limit) {
    return limit.filter(present -> present.kind() == kind);
  }

  private Optional<String> near(String who, Path cgroup, Optional<Limit> limit) {
    if (limit.isEmpty()) {
      return Optional.empty();
    }
    Size held = cgroups.memory().use(cgroup).map(MemoryUse::unreclaimable).orElse(Size.ZERO);
    double percent = 100.0 * held.bytes() / limit.get().size().bytes();
    if (percent < step.plan().warnAtPercent().orElseThrow()) {
      return Optional.empty();
    }
    Plan plan = step.plan();
    boolean slows =
        (limit.equals(plan.effectiveJob()) && !limit.equals(plan.job()))
            || (limit.equals(plan.effectiveStep()) && !limit.equals(plan.step()));
    return Optional.of(
        step.where()
            + ": warning: "
            + held
            + " held by "
            + who
            + " cannot be reclaimed, "
            + (long) percent
            + "% of "
            + limit.get()
            + (slows
                ? ". Above the limit, the kernel slows the job down."
                : ". At the limit, a process is killed."));
  }
}

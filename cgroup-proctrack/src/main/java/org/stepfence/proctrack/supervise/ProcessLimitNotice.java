package org.stepfence.proctrack.supervise;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.stepfence.accounting.Counters;
import org.stepfence.accounting.LimitRecord;
import org.stepfence.proctrack.cgroup.Controller;
import org.stepfence.proctrack.cgroup.Layout.Branch;
import org.stepfence.proctrack.config.Setting;
import org.stepfence.proctrack.job.Job;
import org.stepfence.proctrack.job.Step.FencedStep;

/** {@code MaxProcesses}: a program seldom says why its fork failed, so the job is told once. */
final class ProcessLimitNotice {
  private final FencedStep step;
  private boolean reached;
  private boolean done;
  private boolean waited;

  ProcessLimitNotice(FencedStep step) {
    this.step = step;
    this.done = step.plan().maxProcesses().isEmpty();
  }

  /** Whether it has seen the limit reached, and leaves another step a moment to tell. */
  boolean waits() {
    return reached && !done;
  }

  Optional<String> check() {
    if (done || !wasReached()) {
      return Optional.empty();
    }
    reached = true;
    // The extern step sees the job's count too. A step with output of its own tells sooner and
    // surer.
    if (step.tasks().isEmpty() && !waited) {
      waited = true;
      return Optional.empty();
    }
    done = true;
    if (!step.job().mark(Job.Mark.TOLD_OF_PROCESS_LIMIT)) {
      return Optional.empty();
    }
    step.job().store().count(Map.of(Counters.PROCESS_LIMITS, 1L));
    return Optional.of(
        step.where()
            + ": a process or thread could not start: the job has reached the site's limit of "
            + step.plan().maxProcesses().orElseThrow()
            + " on this node ("
            + LimitRecord.forUsers(
                step.outline().jobState().settings().origin(Setting.MAX_PROCESSES))
            + "). Run fewer at once, or ask your admins for more. If the job no longer responds, end it with scancel.");
  }

  boolean wasNoticed() {
    return reached;
  }

  // Newer kernels count it in the cgroup that has the limit, and older ones in the one that forked.
  private boolean wasReached() {
    Optional<Branch> pids = step.layout().find(Controller.PIDS);
    if (pids.isEmpty()) {
      return false;
    }
    List<Path> counting = new ArrayList<>(List.of(pids.get().job(), pids.get().step()));
    counting.addAll(step.cgroups().children(pids.get().step()));
    return counting.stream().anyMatch(step.cgroups().tracker()::hasRefusedForks);
  }
}

package org.stepfence.proctrack.launch;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.stepfence.api.StepId;
import org.stepfence.proctrack.cgroup.Cgroups;
import org.stepfence.proctrack.cgroup.Fencer;
import org.stepfence.proctrack.cgroup.Layout.Branch;
import org.stepfence.proctrack.job.Job;
import org.stepfence.proctrack.job.Locks;
import org.stepfence.proctrack.job.StepShape;
import org.stepfence.proctrack.job.StepState;
import org.stepfence.proctrack.kernel.Kernel;
import org.stepfence.proctrack.kernel.KernelException;
import org.stepfence.proctrack.kernel.Log;
import org.stepfence.proctrack.kernel.Proc;
import org.stepfence.proctrack.kernel.Threads;
import org.stepfence.proctrack.plan.Plan;
import org.stepfence.spi.StepHost;

/** The end of one fenced step on this node. What it cannot finish, it leaves for a sweep. */
public record StepTeardown(Job job, Cgroups cgroups, StepState step) {
  private static final Log LOG = new Log(StepTeardown.class);
  private static final Duration DEADLINE = Duration.ofSeconds(5);

  /** The default of Slurm's {@code KillWait}. */
  private static final Duration KILL_WAIT = Duration.ofSeconds(30);

  /**
   * mpirun can exit before its srun, and the script with it. That srun ends once every node has
   * sent its kills to this step, so a batch step waits for it.
   */
  public void awaitLaunchers(Duration atMost) {
    if (step.key().stepId() != StepId.Special.BATCH) {
      return;
    }
    Proc proc = cgroups.proc();
    List<Long> sruns =
        cgroups.processes(step.tracked()).stream()
            .filter(pid -> proc.name(pid).equals(Optional.of("srun")))
            .filter(pid -> StepShape.namesDaemon(proc.command(pid)))
            .toList();
    Threads.until(atMost, () -> sruns.stream().noneMatch(proc::isAlive));
  }

  /**
   * Ends what the tasks left behind, which may hold the step's output open. Slurm does so in its
   * tree.
   */
  public void endStrays(StepHost host) {
    Branch tracked = step.layout().tracked();
    int left = tracked.own() ? cgroups.processes(tracked.step()).size() : 0;
    if (left > 0) {
      host.log("step " + step.key() + ": ending the processes that it left behind (" + left + ")");
      cgroups.tracker().end(tracked.step(), DEADLINE);
    }
  }

  /**
   * Removes the step's cgroups and state, and its job's and user's cgroups if they are then empty.
   */
  public void removeCgroups() {
    if (!cgroups.tracker().removeStep(step.layout(), DEADLINE)) {
      LOG.warn(
          "step {} holds a process that will not die; its cgroups stay until a sweep can remove them",
          step.key());
      return;
    }
    try (Locks.Held held = job.store().locks().tree()) {
      step.layout().own().forEach(branch -> cgroups.tracker().prune(branch.job()));
    }
    job.removeStep(step.key().stepId(), true);
  }

  /** Ends a batch script as Slurm would, for when the controller cannot be asked to. */
  public void endScript() {
    Path tracked = step.tracked();
    cgroups.signal(tracked, Kernel.SIGTERM);
    if (!Threads.until(KILL_WAIT, () -> cgroups.processes(tracked).isEmpty())) {
      cgroups.tracker().killTasks(step.layout().tracked());
    }
  }

  /**
   * Slurm reset the job's limit when this step began, and a launch that failed may not have put it
   * back.
   */
  public void restoreJob(Plan plan) {
    try {
      if (!step.memory().own()) {
        new Fencer(cgroups, step.layout(), plan).holdJob();
      }
    } catch (KernelException e) {
      LOG.debug("Slurm has removed the job's cgroup, or its other steps will restore the limit", e);
    }
  }
}

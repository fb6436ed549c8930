package org.stepfence.proctrack.launch;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.stepfence.api.StepId;
import org.stepfence.proctrack.cgroup.Branch;
import org.stepfence.proctrack.cgroup.Cgroups;
import org.stepfence.proctrack.cgroup.Fencer;
import org.stepfence.proctrack.job.Locks;
import org.stepfence.proctrack.job.StepShape;
import org.stepfence.proctrack.job.StepState;
import org.stepfence.proctrack.job.Store;
import org.stepfence.proctrack.kernel.Kernel;
import org.stepfence.proctrack.kernel.KernelException;
import org.stepfence.proctrack.kernel.Log;
import org.stepfence.proctrack.kernel.Proc;
import org.stepfence.proctrack.kernel.Threads;
import org.stepfence.proctrack.plan.Plan;
import org.stepfence.spi.StepHost;

/** The end of one fenced step on this node. What it cannot finish, it leaves for a sweep. */
public record StepTeardown(Store store, Cgroups cgroups, StepState step, StepHost host) {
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
    List<Long> sruns = new ArrayList<>();
    for (long pid : cgroups.processes(step.layout().tracked().step())) {
      if (proc.name(pid).equals(Optional.of("srun")) && StepShape.namesDaemon(proc.command(pid))) {
        sruns.add(pid);
      }
    }
    if (!sruns.isEmpty()) {
      Threads.until(atMost, () -> sruns.stream().noneMatch(proc::isAlive));
    }
  }

  /**
   * Ends what the tasks left behind, which may hold the step's output open. Slurm does so in its
   * tree.
   */
  public void endStrays() {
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
    try (Locks.Held held = store.locks().tree()) {
      cgroups.tracker().prune(step.layout());
    }
    store.job(step.key().node(), step.key().jobId()).removeStep(step.key().stepId(), true);
  }

  /** Ends a batch script as Slurm would, for when the controller cannot be asked to. */
  public void endScript() {
    Path tracked = step.layout().tracked().step();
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
      if (!step.layout().memory().own()) {
        new Fencer(cgroups, step.layout(), plan).holdJob();
      }
    } catch (KernelException e) {
      LOG.debug("Slurm has removed the job's cgroup, or its other steps will restore the limit", e);
    }
  }
}

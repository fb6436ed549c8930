package org.stepfence.proctrack.step;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.stepfence.api.Size;
import org.stepfence.api.StepId;
import org.stepfence.proctrack.job.StepShape;
import org.stepfence.proctrack.kernel.Kernel;
import org.stepfence.proctrack.kernel.KernelException;
import org.stepfence.proctrack.kernel.Log;
import org.stepfence.proctrack.kernel.Poll;
import org.stepfence.proctrack.kernel.Proc;
import org.stepfence.proctrack.leftovers.Leftovers;
import org.stepfence.proctrack.plan.Plan;
import org.stepfence.proctrack.state.Branch;
import org.stepfence.proctrack.state.Locks;
import org.stepfence.proctrack.state.StepState;
import org.stepfence.spi.StepHost;

/** The end of one step on this node. What it cannot finish, it leaves for a sweep. */
public final class StepTeardown {
  private static final Log LOG = new Log(StepTeardown.class);
  private static final Duration DEADLINE = Duration.ofSeconds(5);

  /** The default of Slurm's {@code KillWait}. */
  private static final Duration KILL_WAIT = Duration.ofSeconds(30);

  private final Machine machine;
  private final StepHost host;
  private final StepState step;
  private boolean straysTried;
  private Optional<Size> sharedMemory = Optional.empty();

  public StepTeardown(Machine machine, StepHost host, StepState step) {
    this.machine = machine;
    this.host = host;
    this.step = step;
  }

  /**
   * mpirun can exit before its srun, and the script with it. That srun ends once every node has
   * sent its kills to this step, so a batch step waits for it.
   */
  public void awaitLaunchers(Duration atMost) {
    if (step.key().stepId() != StepId.Special.BATCH) {
      return;
    }
    Proc proc = machine.proc();
    List<Long> sruns = new ArrayList<>();
    for (long pid : machine.cgroups().processes(step.layout().tracked().step())) {
      if (proc.name(pid).equals(Optional.of("srun")) && StepShape.namesDaemon(proc.command(pid))) {
        sruns.add(pid);
      }
    }
    if (!sruns.isEmpty()) {
      Poll.until(atMost, () -> sruns.stream().noneMatch(proc::isAlive));
    }
  }

  /**
   * Ends what the tasks left behind, which may hold the step's output open. Slurm does so in its
   * tree.
   */
  public void endStrays() {
    Branch tracked = step.layout().tracked();
    int left =
        tracked.own() && !straysTried ? machine.cgroups().processes(tracked.step()).size() : 0;
    straysTried = true;
    if (left > 0) {
      host.log("step " + step.key() + ": ending the processes that it left behind (" + left + ")");
      machine.tracker().end(tracked.step(), DEADLINE);
    }
  }

  /**
   * Removes the step's cgroups and state, and its job's and user's cgroups if they are then empty.
   */
  public void removeCgroups() {
    endStrays();
    if (!machine.tracker().removeStep(step.layout(), DEADLINE)) {
      LOG.warn(
          "step {} holds a process that will not die; its cgroups stay until a sweep can remove them",
          step.key());
      return;
    }
    try (Locks.Held held = machine.store().locks().tree()) {
      machine.tracker().prune(step.layout());
    }
    machine.store().job(step.key().node(), step.key().jobId()).removeStep(step.key().stepId());
  }

  /** Slurm may remove the job's cgroup between the last task's exit and the step's. */
  public void readSharedMemory() {
    Branch memory = step.layout().memory();
    if (!memory.own()) {
      sharedMemory = machine.leftovers().charged(memory.job());
    }
  }

  /** What the job has left, if this was its last step at work. Call it before the cgroups go. */
  public Optional<Size> noteSharedMemory() {
    return noteSharedMemory(machine, step, sharedMemory);
  }

  static Optional<Size> noteSharedMemory(Machine machine, StepState step, Optional<Size> lastRead) {
    try {
      Leftovers leftovers = machine.leftovers();
      Optional<Size> now = leftovers.charged(step.layout().memory().job());
      Optional<Size> charged = now.isPresent() ? now : lastRead;
      return charged.isPresent() ? leftovers.stepEnded(step, charged.get()) : Optional.empty();
    } catch (RuntimeException | LinkageError e) {
      LOG.warn("cannot tell what shared memory step {} left: {}", step.key(), e.toString());
      return Optional.empty();
    }
  }

  /** Ends a batch script as Slurm would, for when the controller cannot be asked to. */
  public void endScript() {
    Path tracked = step.layout().tracked().step();
    machine.tracker().signal(tracked, Kernel.SIGTERM);
    if (!Poll.until(KILL_WAIT, () -> machine.cgroups().processes(tracked).isEmpty())) {
      machine.tracker().killTasks(step.layout().tracked());
    }
  }

  /**
   * Slurm reset the job's limit when this step began, and a launch that failed may not have put it
   * back.
   */
  public void restoreJob(Plan plan) {
    try {
      if (!step.layout().memory().own()) {
        new Fencer(machine.cgroups(), step.layout(), plan).holdJob();
      }
    } catch (KernelException e) {
      LOG.debug("Slurm has removed the job's cgroup, or its other steps will restore the limit", e);
    }
  }
}

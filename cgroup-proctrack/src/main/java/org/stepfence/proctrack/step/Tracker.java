package org.stepfence.proctrack.step;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import org.stepfence.proctrack.cgroup.Cgroups;
import org.stepfence.proctrack.cgroup.Controller;
import org.stepfence.proctrack.kernel.Kernel;
import org.stepfence.proctrack.kernel.KernelException;
import org.stepfence.proctrack.kernel.Poll;
import org.stepfence.proctrack.state.Branch;
import org.stepfence.proctrack.state.Layout;

/**
 * Signals, freezes and ends the processes in a cgroup, and removes what is left of our own tree.
 */
public record Tracker(Cgroups cgroups) {
  private static final Duration FREEZE_DEADLINE = Duration.ofSeconds(10);
  private static final Duration BRIEF_FREEZE = Duration.ofMillis(200);

  /** Signals every process once, and gives their pids. */
  public Set<Long> signal(Path cgroup, int signal) {
    return cgroups.signal(cgroup, signal);
  }

  /** Freezes a tracked cgroup, or else leaves it thawed and throws. */
  public void freeze(Path cgroup) {
    if (!tryFreeze(cgroup, FREEZE_DEADLINE)) {
      thaw(cgroup);
      throw new KernelException(
          "freeze " + cgroup,
          "a process stayed in the kernel for "
              + FREEZE_DEADLINE.toSeconds()
              + " s; all run on, so try again");
    }
  }

  // v1 can stick in FREEZING while processes fork, until it is asked again.
  private boolean tryFreeze(Path cgroup, Duration atMost) {
    return Poll.until(
        atMost,
        () -> {
          cgroups.freezer().setFrozen(cgroup, true);
          return cgroups.freezer().isFrozen(cgroup);
        });
  }

  public void thaw(Path cgroup) {
    cgroups.freezer().setFrozen(cgroup, false);
  }

  /** On v1 a process that has been sent SIGKILL stays frozen, so it leaves its suspended step. */
  public void letDie(Path tracked, long pid) {
    try {
      if (!cgroups.isV2() && cgroups.freezer().isFrozen(tracked)) {
        cgroups.attach(cgroups.top(Controller.FREEZER), pid);
      }
    } catch (KernelException e) {
      if (cgroups.processes(tracked).contains(pid)) {
        throw e;
      }
    }
  }

  /** Sends SIGKILL to everything in a tracked cgroup, in a way that forking cannot outrun. */
  public void kill(Path cgroup) {
    if (cgroups.killAtOnce(cgroup)) {
      return;
    }
    try {
      tryFreeze(cgroup, BRIEF_FREEZE);
      signal(cgroup, Kernel.SIGKILL);
    } finally {
      thaw(cgroup); // On v1 a frozen process dies only once it is thawed.
    }
  }

  /** As {@link #kill}, for a step's tasks. Their epilogs are Slurm's to end. */
  public void killTasks(Branch tracked) {
    for (Path cgroup : tracked.own() ? tracked.tasks() : List.of(tracked.step())) {
      kill(cgroup);
    }
  }

  /** Kills until the tracked cgroup is empty, and says whether it is. */
  public boolean end(Path cgroup, Duration atMost) {
    return Poll.until(
        atMost,
        () -> {
          if (cgroups.processes(cgroup).isEmpty()) {
            return true;
          }
          kill(cgroup);
          return false;
        });
  }

  /**
   * Removes a step from our own tree, and says whether it is gone. A dying process holds it a
   * moment.
   */
  public boolean removeStep(Layout layout, Duration atMost) {
    return Poll.until(
        atMost,
        () -> {
          boolean gone = true;
          for (Branch branch : layout.branches()) {
            gone &= !branch.own() || cgroups.remove(branch.step());
          }
          return gone;
        });
  }

  /** Removes our own job and uid folders if they are empty. Call it under the tree's lock. */
  public void prune(Layout layout) {
    for (Branch branch : layout.branches()) {
      if (branch.own()) {
        prune(branch.job());
      }
    }
  }

  /** As {@link #prune(Layout)}, in one hierarchy. */
  public void prune(Path job) {
    if (cgroups.removeIfEmpty(job)) {
      cgroups.removeIfEmpty(Cgroups.parent(job));
    }
  }
}

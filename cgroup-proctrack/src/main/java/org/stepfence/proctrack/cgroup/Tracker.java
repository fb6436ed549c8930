package org.stepfence.proctrack.cgroup;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.stepfence.proctrack.cgroup.Layout.Branch;
import org.stepfence.proctrack.kernel.Kernel;
import org.stepfence.proctrack.kernel.KernelException;
import org.stepfence.proctrack.kernel.Threads;

/** Counts, freezes and ends the processes in a cgroup, and removes what is left of our own tree. */
public record Tracker(Cgroups cgroups) {
  private static final Duration FREEZE_DEADLINE = Duration.ofSeconds(10);
  private static final Duration BRIEF_FREEZE = Duration.ofMillis(200);

  /** How many processes and threads the pids controller counts. */
  public long count(Path cgroup) {
    return Long.parseLong(cgroups.kernel().read(cgroup.resolve("pids.current")).orElse("0"));
  }

  void limitCount(Path cgroup, long limit) {
    cgroups.kernel().write(cgroup.resolve("pids.max"), Long.toString(limit));
  }

  /** Which cgroup counts a fork that a limit has refused depends on the kernel. */
  public boolean hasRefusedForks(Path cgroup) {
    return cgroups.kernel().field(cgroup.resolve("pids.events"), "max").orElse(0) > 0;
  }

  /** Asks for a freeze or thaw; a freeze takes a while. */
  private void setFrozen(Path cgroup, boolean frozen) {
    if (cgroups.isV2()) {
      cgroups.kernel().write(cgroup.resolve("cgroup.freeze"), frozen ? "1" : "0");
    } else {
      cgroups.kernel().write(stateFile(cgroup), frozen ? "FROZEN" : "THAWED");
    }
  }

  public boolean isFrozen(Path cgroup) {
    return cgroups.isV2()
        ? cgroups.kernel().field(stateFile(cgroup), "frozen").orElse(0) == 1
        : cgroups.kernel().text(stateFile(cgroup)).equals("FROZEN");
  }

  public Path stateFile(Path cgroup) {
    return cgroup.resolve(cgroups.isV2() ? "cgroup.events" : "freezer.state");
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
    return Threads.until(
        atMost,
        () -> {
          setFrozen(cgroup, true);
          return isFrozen(cgroup);
        });
  }

  public void thaw(Path cgroup) {
    setFrozen(cgroup, false);
  }

  /** On v1 a process that has been sent SIGKILL stays frozen, so it leaves its suspended step. */
  public void letDie(Path tracked, long pid) {
    try {
      if (!cgroups.isV2() && isFrozen(tracked)) {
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
      cgroups.signal(cgroup, Kernel.SIGKILL);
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
    return Threads.until(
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
    return Threads.until(
        atMost,
        () -> {
          boolean gone = true;
          for (Branch branch : layout.own()) {
            gone &= cgroups.remove(branch.step());
          }
          // After a launch that failed, nothing has ended its processes yet.
          if (!gone
              && layout.tracked().own()
              && !cgroups.processes(layout.tracked().step()).isEmpty()) {
            kill(layout.tracked().step());
          }
          return gone;
        });
  }

  /** Removes our own job and uid folders if they are empty. Call it under the tree's lock. */
  public void prune(Path job) {
    if (cgroups.kernel().rmdir(job)) {
      cgroups.kernel().rmdir(Cgroups.parent(job));
    }
  }
}

package org.stepfence.spi;

import org.stepfence.api.Fence;

/** The bridge, as the built-in plugin sees it for one step. Usable from any thread. */
public interface StepHost {
  /** Whether this JVM is the node service. */
  boolean isService();

  /** From now on, every plugin's {@code fence()} gives this. */
  void publish(Fence fence);

  /** Queues the site plugins' {@code memoryKill} hooks, which run before their {@code exit}. */
  void memoryKill(KillNotice kill);

  /**
   * During {@code lastTaskExit}: if all of the step's tasks on this node exited 0, Slurm is to see
   * the last one as killed.
   */
  void failStep();

  /** Writes one line to this step's slurmd log at info level, and not to the user. */
  void log(String line);
}

package org.stepfence.api;

import java.nio.file.Path;
import java.util.Optional;

/** The limits that hold a step on this node, after every cap and quota. Empty means no limit. */
public interface Fence {
  /** The most that the job may use. */
  Optional<Size> jobLimit();

  /** The most that the step may use. */
  Optional<Size> stepLimit();

  /** The most that a task may use, with its children. */
  Optional<Size> taskLimit(Task task);

  /** The job's cgroup; on cgroup v1, in the memory hierarchy. */
  Path jobCgroup();

  /** The cgroup that holds the step's limit. */
  Path stepCgroup();

  /** The task's cgroup, which is shared with other tasks where Slurm makes none for each. */
  Path taskCgroup(Task task);
}

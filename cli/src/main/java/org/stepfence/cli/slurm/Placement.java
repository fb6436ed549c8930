package org.stepfence.cli.slurm;

/** What Slurm's own cgroup plugins do with a step. */
public record Placement(
    boolean tracks,
    boolean constrainsMemory,
    boolean constrainsCores,
    boolean constrainsDevices,
    boolean accounts) {
  /** Whether tasks land in a memory cgroup of Slurm's. On v2 every cgroup is one. */
  public boolean holdsMemory(boolean v2) {
    return v2 ? tracks || separatesTasks() : constrainsMemory || accounts;
  }

  /** Whether, on v2, each task gets a cgroup of its own. */
  public boolean separatesTasks() {
    return constrainsMemory || constrainsCores || constrainsDevices || accounts;
  }
}

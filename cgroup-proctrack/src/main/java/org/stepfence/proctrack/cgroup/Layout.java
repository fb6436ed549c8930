package org.stepfence.proctrack.cgroup;

import java.util.List;
import java.util.Optional;

/** A step's cgroups: one branch on v2, and on v1 one for each hierarchy, ours or Slurm's. */
public record Layout(List<Branch> branches) {
  /** That of a step which is in no cgroup that we read. */
  public static final Layout NONE = new Layout(List.of());

  public Optional<Branch> find(Controller controller) {
    for (Branch branch : branches) {
      if (branch.controllers().contains(controller)) {
        return Optional.of(branch);
      }
    }
    return Optional.empty();
  }

  public Branch memory() {
    return find(Controller.MEMORY).orElseThrow();
  }

  /** Where to read the step's CPUs. Under {@code ConstrainCores=no} there may be none to read. */
  public Branch cpuset() {
    return find(Controller.CPUSET).orElse(memory());
  }

  /**
   * Where the step's processes are tracked. Unlike Slurm's other v1 cgroups, it never holds
   * slurmstepd.
   */
  public Branch tracked() {
    return find(Controller.FREEZER).orElseThrow();
  }
}

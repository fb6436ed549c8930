package org.stepfence.proctrack.cgroup;

import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** A step's cgroups: one branch on v2, and on v1 one for each hierarchy, ours or Slurm's. */
public record Layout(List<Branch> branches) {
  /** That of a step which is in no cgroup that we read. */
  public static final Layout NONE = new Layout(List.of());

  /**
   * A step's cgroups in one hierarchy, from the one that holds all jobs down to its tasks.
   *
   * @param own whether we create and remove them; Slurm's we only tighten
   * @param user missing in Slurm's v2 tree
   * @param step the cgroup that holds the step's tasks; in Slurm's v2 tree, {@code step_S/user}
   * @param tasks by local id; Slurm may give several tasks the same one, or the step's
   */
  public record Branch(
      Set<Controller> controllers,
      boolean own,
      Path root,
      Optional<Path> user,
      Path job,
      Path step,
      List<Path> tasks) {

    /** Holds our own roots, unless the site or systemd has a say. */
    public static final String OWN_FOLDER = "stepfence";

    /** The cgroup of the user's quota. In Slurm's v2 tree it does not exist, and only names it. */
    public Path quota(long uid) {
      return user.isPresent() ? user.get() : root.resolve("uid_" + uid);
    }

    /** In our own tree, where the tasks' epilogs run. It exists only once one has. */
    public Path taskEpilogs() {
      return step.resolve("task_epilog");
    }

    /** Whether the cgroup holds this one task and nothing else. */
    public boolean isAlone(int localId) {
      Path task = tasks.get(localId);
      return !task.equals(step) && (own || tasks.indexOf(task) == tasks.lastIndexOf(task));
    }
  }

  public Optional<Branch> find(Controller controller) {
    for (Branch branch : branches) {
      if (branch.controllers().contains(controller)) {
        return Optional.of(branch);
      }
    }
    return Optional.empty();
  }

  /** Those that we create and remove. */
  public List<Branch> own() {
    return branches.stream().filter(Branch::own).toList();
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

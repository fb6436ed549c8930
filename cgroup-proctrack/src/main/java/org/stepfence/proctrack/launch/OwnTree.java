package org.stepfence.proctrack.launch;

import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.stepfence.api.NodeFault;
import org.stepfence.api.Task;
import org.stepfence.proctrack.cgroup.Cgroups;
import org.stepfence.proctrack.cgroup.Controller;
import org.stepfence.proctrack.cgroup.Layout.Branch;
import org.stepfence.proctrack.config.JobSettings;
import org.stepfence.proctrack.config.Setting;
import org.stepfence.proctrack.job.StepKey;

/**
 * Our own tree: where it starts, and which jobs have folders in it, for when their state is lost.
 */
record OwnTree(Cgroups cgroups, JobSettings settings, String node) {
  /** The delegated unit that keeps systemd's hands off our v2 tree. */
  private static final String UNIT = "stepfence-jobs.service";

  /** The root in one hierarchy, whether or not it exists. */
  Path root(Controller controller) {
    Optional<String> chosen = settings.get(Setting.CGROUP_ROOT);
    if (chosen.isPresent()) {
      return cgroups.top(controller).resolve(chosen.get().replace("%n", node));
    }
    return (needsUnit() ? unit() : cgroups.top(controller).resolve(Branch.OWN_FOLDER))
        .resolve(node);
  }

  /** A step's cgroups below a {@link #root}. Throws as {@link #requireUnit} does. */
  Branch branch(Set<Controller> controllers, Path root, StepKey key, List<Task> tasks) {
    requireUnit();
    Path user = root.resolve("uid_" + key.uid());
    Path job = user.resolve("job_" + key.jobId());
    Path step = job.resolve("step_" + key.stepId());
    List<Path> folders =
        tasks.stream().map(task -> step.resolve("task_" + task.globalId())).toList();
    return new Branch(controllers, true, root, Optional.of(user), job, step, folders);
  }

  /** Throws {@link NodeFault} if the root should lie below the unit, and that is not running. */
  void requireUnit() {
    if (settings.get(Setting.CGROUP_ROOT).isEmpty() && needsUnit() && !cgroups.exists(unit())) {
      throw new NodeFault(
          "cannot fence jobs: "
              + unit()
              + " is missing; run 'systemctl enable --now "
              + UNIT
              + "', or set CgroupRoot");
    }
  }

  /** Whether systemd manages the v2 tree, so that ours must lie in a delegated unit. */
  boolean needsUnit() {
    return cgroups.isV2() && cgroups.kernel().exists(Path.of("/run/systemd/system"));
  }

  private Path unit() {
    return cgroups.top(Controller.MEMORY).resolve("system.slice").resolve(UNIT);
  }

  /** The ids of the jobs that have a folder. */
  List<Long> jobs() {
    return Stream.of(Controller.values())
        .flatMap(this::users)
        .flatMap(user -> cgroups.children(user).stream())
        .map(job -> String.valueOf(job.getFileName()))
        .filter(name -> name.matches("job_[0-9]{1,10}"))
        .map(name -> Long.valueOf(name.substring("job_".length())))
        .toList();
  }

  /** A job's folders in one hierarchy: none or one. */
  List<Path> folders(Controller controller, long jobId) {
    return users(controller)
        .map(user -> user.resolve("job_" + jobId))
        .filter(cgroups::exists)
        .toList();
  }

  private Stream<Path> users(Controller controller) {
    return !cgroups.areMounted() || !cgroups.isMounted(controller)
        ? Stream.empty()
        : cgroups.children(root(controller)).stream()
            .filter(child -> String.valueOf(child.getFileName()).startsWith("uid_"));
  }
}

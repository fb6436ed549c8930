package org.stepfence.proctrack.launch;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.stepfence.api.NodeFault;
import org.stepfence.api.Refusal;
import org.stepfence.api.Task;
import org.stepfence.proctrack.cgroup.Cgroups;
import org.stepfence.proctrack.cgroup.Controller;
import org.stepfence.proctrack.cgroup.Layout;
import org.stepfence.proctrack.cgroup.Layout.Branch;
import org.stepfence.proctrack.config.JobSettings;
import org.stepfence.proctrack.config.Setting;
import org.stepfence.proctrack.config.Setting.TreeChoice;
import org.stepfence.proctrack.job.StepKey;
import org.stepfence.proctrack.kernel.Proc;

/**
 * Decides between our tree and Slurm's from where Slurm has put the tasks, never from a guessed
 * path.
 */
final class Locator {

  private final Cgroups cgroups;
  private final Proc proc;
  private final StepKey key;
  private final List<Task> tasks;
  private final long slurmstepd;
  private final Map<Integer, Optional<String>> taskCgroups = new HashMap<>();

  Locator(Cgroups cgroups, StepKey key, long slurmstepd, List<Task> tasks) {
    this.cgroups = cgroups;
    this.proc = cgroups.proc();
    this.key = key;
    this.tasks = tasks;
    this.slurmstepd = slurmstepd;
  }

  Layout locate(JobSettings settings) {
    OwnTree own = new OwnTree(cgroups, settings, key.node());
    List<Branch> branches = new ArrayList<>();
    for (Set<Controller> controllers : hierarchies(settings)) {
      Controller controller = controllers.iterator().next();
      Path ownRoot = own.root(controller);
      Optional<Branch> slurms =
          controller == Controller.PIDS
              ? Optional.empty()
              : inSlurmsTree(controllers, controller, ownRoot);
      requireChoice(settings, controller, slurms);
      branches.add(
          slurms.isPresent() ? slurms.get() : own.branch(controllers, ownRoot, key, tasks));
    }
    return new Layout(branches);
  }

  /** The step's memory cgroups, if they are Slurm's. */
  Optional<Layout> slurmsMemory() {
    // No step is in a tree of ours here, so no path can be that tree's root.
    return inSlurmsTree(Set.of(Controller.MEMORY), Controller.MEMORY, Path.of("none"))
        .filter(branch -> cgroups.memory().current(branch.step()).isPresent())
        .map(branch -> new Layout(List.of(branch)));
  }

  /** Those that a job needs, the memory controller first. */
  static Set<Controller> controllers(JobSettings settings) {
    Set<Controller> wanted = EnumSet.of(Controller.MEMORY, Controller.FREEZER);
    if (settings.get(Setting.CONSTRAIN_CORES)) {
      wanted.add(Controller.CPUSET);
    }

    if (settings.get(Setting.MAX_PROCESSES).isPresent()) {
      wanted.add(Controller.PIDS);
    }
    return wanted;
  }

  private Collection<Set<Controller>> hierarchies(JobSettings settings) {
    Map<Path, Set<Controller>> byMount = new LinkedHashMap<>();
    for (Controller controller : controllers(settings)) {
      byMount
          .computeIfAbsent(cgroups.top(controller), mount -> EnumSet.noneOf(Controller.class))
          .add(controller);
    }
    return byMount.values();
  }

  private void requireChoice(JobSettings settings, Controller controller, Optional<Branch> slurms) {
    // On v1, Slurm's tracking in the freezer alone is not disturbed by our own tree.
    if (settings.get(Setting.TREE) == TreeChoice.OWN
        && slurms.isPresent()
        && controller != Controller.FREEZER) {
      throw new NodeFault(
          "cannot use "
              + settings.origin(Setting.TREE)
              + ": Slurm has put the step in "
              + slurms.get().step()
              + ", and moving it would drop Slurm's limits; set Tree=auto, or turn Slurm's cgroup plugins off");
    }
    if (settings.get(Setting.TREE) == TreeChoice.SLURM
        && slurms.isEmpty()
        && controller == Controller.MEMORY) {
      throw new NodeFault(
          "cannot use "
              + settings.origin(Setting.TREE)
              + ": Slurm has put the step in no memory cgroup of its own;"
              + " set Tree=auto, or turn on task/cgroup with ConstrainRAMSpace=yes");
    }
  }

  private Optional<Branch> inSlurmsTree(
      Set<Controller> controllers, Controller controller, Path ownRoot) {
    if (tasks.isEmpty()) {
      return stepd(controller)
          .flatMap(this::externFolder)
          .map(folder -> slurmBranch(controllers, folder, List.of()));
    }
    Path first = firstLiveTask(controller);
    // They are already in our own tree if another JVM began this launch, or served the step before.
    if (first.startsWith(ownRoot)
        && stepd(controller).filter(cgroup -> cgroup.startsWith(ownRoot)).isEmpty()) {
      return Optional.empty();
    }
    Optional<Path> stepFolder = stepFolder(first);
    if (stepFolder.isEmpty()) {
      if (stepd(controller).equals(Optional.of(first)) && !first.toString().contains("/step_")) {
        return Optional.empty();
      }
      throw unknownLayout(first);
    }
    Path step = limited(stepFolder.get());
    List<Path> folders = new ArrayList<>();
    for (Task task : tasks) {
      Path folder = cgroupOf(task, controller).orElse(step);
      if (!folder.startsWith(step)) {
        throw unknownLayout(folder);
      }
      folders.add(folder);
    }
    return Optional.of(slurmBranch(controllers, stepFolder.get(), folders));
  }

  private Optional<Path> stepd(Controller controller) {
    return cgroups.locate(proc.cgroups(slurmstepd).orElse(""), controller);
  }

  private Branch slurmBranch(Set<Controller> controllers, Path stepFolder, List<Path> folders) {
    Path job = Cgroups.parent(stepFolder);
    Path above = Cgroups.parent(job);
    if (cgroups.isV2()) {
      return new Branch(
          controllers, false, above, Optional.empty(), job, limited(stepFolder), folders);
    }
    if (!above.endsWith("uid_" + key.uid())) {
      throw unknownLayout(stepFolder);
    }
    return new Branch(
        controllers, false, Cgroups.parent(above), Optional.of(above), job, stepFolder, folders);
  }

  private Path limited(Path stepFolder) {
    return cgroups.isV2() ? stepFolder.resolve("user") : stepFolder;
  }

  // The extern step has no task. Its slurmstepd sits in the step's folder, or in v1's freezer the
  // job's.
  private Optional<Path> externFolder(Path stepd) {
    Path below = stepd.resolve("step_" + key.stepId());
    return cgroups.exists(below) ? Optional.of(below) : stepFolder(stepd);
  }

  private Optional<Path> stepFolder(Path cgroup) {
    String name = "step_" + key.stepId();
    for (Path folder = cgroup;
        folder != null && folder.getNameCount() > 2;
        folder = folder.getParent()) {
      // A component of a heterogeneous step is step_S+N.
      if (folder.endsWith(name) || String.valueOf(folder.getFileName()).startsWith(name + "+")) {
        return Optional.of(folder);
      }
    }
    return Optional.empty();
  }

  private Path firstLiveTask(Controller controller) {
    for (Task task : tasks) {
      Optional<Path> cgroup = cgroupOf(task, controller);
      if (cgroup.isPresent()) {
        return cgroup.get();
      }
    }
    throw new Refusal("cannot start step " + key + ": its tasks ended before they had limits");
  }

  // A user can kill a task that waits for launch, and v1 then shows it in the top cgroup. That must
  // not pass for an unknown layout, which is the node's fault.
  private Optional<Path> cgroupOf(Task task, Controller controller) {
    return taskCgroups
        .computeIfAbsent(
            task.localId(),
            id ->
                proc.cgroups(task.pid()).filter(text -> cgroups.isV2() || proc.isAlive(task.pid())))
        .flatMap(text -> cgroups.locate(text, controller));
  }

  private NodeFault unknownLayout(Path cgroup) {
    return new NodeFault(
        "cannot fence step "
            + key
            + ": it is in "
            + cgroup
            + ", which is no layout of Slurm's that we know;"
            + " use proctrack/cgroup with task/cgroup or neither, and let no other plugin move tasks");
  }
}

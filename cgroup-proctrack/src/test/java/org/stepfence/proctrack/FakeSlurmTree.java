package org.stepfence.proctrack;

import java.nio.file.Path;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.stepfence.api.Task;
import org.stepfence.proctrack.cgroup.Controller;
import org.stepfence.proctrack.kernel.FakeKernel;

/** What proctrack/cgroup and task/cgroup do before task_post_fork. */
final class FakeSlurmTree {
  private FakeSlurmTree() {}

  static void place(FakeNode node, FakeStep step) {
    FakeKernel kernel = node.kernel;
    for (String hierarchy : kernel.isV2() ? List.of("") : List.of("memory", "cpuset", "freezer")) {
      Path above =
          FakeKernel.MOUNT
              .resolve(hierarchy)
              .resolve(kernel.isV2() ? "other.slice/slurmstepd.scope" : "slurm/uid_" + step.uid);
      Path job = above.resolve(node.slurmsJobPrefix + step.jobId);
      Path stepFolder = job.resolve("step_" + step.stepId);
      Path limited = kernel.isV2() ? stepFolder.resolve("user") : stepFolder;
      Set<Controller> controllers =
          kernel.isV2()
              ? Set.of(Controller.MEMORY, Controller.CPUSET)
              : Set.of(Controller.valueOf(hierarchy.toUpperCase(Locale.ROOT)));
      Path stepd =
          kernel.isV2()
              ? stepFolder.resolve("slurm")
              : hierarchy.equals("freezer") ? job : stepFolder;
      create(node, limited, controllers);
      create(node, stepd, controllers);
      node.cgroups.attach(stepd, step.stepd);
      if (controllers.contains(Controller.MEMORY)) {
        limit(kernel, job, step.jobMem);
        limit(kernel, limited, step.stepMem);
      }
      for (Task task : step.tasks) {
        Path folder =
            controllers.contains(Controller.MEMORY)
                ? limited.resolve("task_" + (step.sharedTaskCgroup ? "special" : task.localId()))
                : limited;
        create(node, folder, controllers);
        node.cgroups.attach(folder, task.pid());
      }
    }
  }

  private static void create(FakeNode node, Path cgroup, Set<Controller> controllers) {
    if (!node.kernel.exists(cgroup.getParent())) {
      create(node, cgroup.getParent(), controllers);
    }
    boolean inScope = cgroup.getParent().toString().contains(".scope");
    node.cgroups.create(
        cgroup, node.kernel.isV2() && !inScope ? EnumSet.allOf(Controller.class) : controllers);
  }

  // In Slurm's order, which fails if the job's memsw is below this.
  private static void limit(FakeKernel kernel, Path cgroup, long mebibytes) {
    if (mebibytes > 0) {
      String bytes = Long.toString(mebibytes * FakeNode.MIB);
      kernel.write(cgroup.resolve(kernel.isV2() ? "memory.max" : "memory.limit_in_bytes"), bytes);
      kernel.write(
          cgroup.resolve(kernel.isV2() ? "memory.swap.max" : "memory.memsw.limit_in_bytes"),
          kernel.isV2() ? "0" : bytes);
    }
  }
}

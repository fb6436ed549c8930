package org.stepfence.cli.check;

import java.util.List;
import java.util.function.Consumer;
import org.stepfence.cli.slurm.SlurmFiles;
import org.stepfence.proctrack.config.NodeRules;
import org.stepfence.proctrack.config.RuleSet;
import org.stepfence.proctrack.config.Setting;
import org.stepfence.proctrack.config.Setting.TreeChoice;

/** Which tree jobs will be in, going by Slurm's settings, and what cannot work there. */
record TreeCheck(Findings found, SlurmFiles slurm, boolean v2, RuleSet rules) {
  void run(NodeRules onNode, boolean stepsHaveOwnJvm) {
    TreeChoice tree = onNode.common().get(Setting.TREE);
    boolean slurmHolds = slurm.placement().holdsMemory(v2);
    Consumer<String> wrong = why -> found.error(onNode.common().origin(Setting.TREE) + why);
    if (tree == TreeChoice.OWN && slurmHolds) {
      wrong.accept(
          " would take tasks out of Slurm's cgroups; set Tree=auto, or turn Slurm's cgroup plugins off");
    } else if (tree == TreeChoice.OWN
        && slurm.placement().constrainsCores()
        && onNode.some(job -> job.get(Setting.CONSTRAIN_CORES))) {
      // Only on v1 can Slurm hold the cpuset alone, and we leave it there if we write none.
      wrong.accept(
          " would take tasks out of Slurm's cpusets; set Tree=auto, or leave the cores to Slurm with ConstrainCores=no in plugin.conf");
    } else if (tree == TreeChoice.SLURM && !slurmHolds) {
      wrong.accept(
          ", but Slurm puts steps in no memory cgroup; set Tree=auto, or turn on task/cgroup with ConstrainRAMSpace=yes");
    } else if (slurmHolds) {
      inSlurmsTree(stepsHaveOwnJvm);
    } else {
      inOwnTree();
    }
  }

  private void inOwnTree() {
    found.ok("our own, since Slurm puts steps in no memory cgroup");
    String outside =
        "processes that pam_slurm_adopt adopts from ssh are outside the fence in our own tree";
    if (slurm.conf().mentions("PrologFlags", "Contain")
        || slurm.conf().mentions("PrologFlags", "X11")) {
      found.warning(
          outside
              + "; to limit them, use proctrack/cgroup and task/cgroup with ConstrainRAMSpace=yes");
    } else {
      found.note(outside);
    }
  }

  private void inSlurmsTree(boolean stepsHaveOwnJvm) {
    found.ok("Slurm's, which we tighten and watch");
    List<?> quotas = rules.uses(Setting.USER_MEMORY_QUOTA);
    if (v2 && stepsHaveOwnJvm && !quotas.isEmpty()) {
      found.warning(
          quotas.get(0)
              + ": Slurm's v2 tree has no cgroup per user, so without the node service only the cap per job holds;"
              + " run 'systemctl enable --now stepfence', with host=auto or host=service");
    }
    if (v2 && !slurm.placement().separatesTasks()) {
      List<?> limits = rules.uses(Setting.DEFAULT_TASK_MEMORY);
      found.add(
          limits.isEmpty() ? Finding.Severity.WARNING : Finding.Severity.ERROR,
          "with proctrack/cgroup alone, the tasks of a step share one cgroup, so steps of several tasks are refused under "
              + (limits.isEmpty() ? "--fence-task-mem" : limits.get(0))
              + "; turn on task/cgroup with ConstrainRAMSpace=yes");
    }
  }
}

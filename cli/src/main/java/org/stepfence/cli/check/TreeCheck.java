package org.stepfence.cli.check;

import static org.stepfence.cli.check.Finding.Topic.TREE;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.stepfence.cli.slurm.Placement;
import org.stepfence.cli.slurm.SlurmConf;
import org.stepfence.proctrack.config.JobSettings;
import org.stepfence.proctrack.config.NodeRules;
import org.stepfence.proctrack.config.RuleSet;
import org.stepfence.proctrack.config.Setting;
import org.stepfence.proctrack.config.Setting.Assignment;
import org.stepfence.proctrack.config.Setting.TreeChoice;

/** Which tree jobs will be in, going by Slurm's settings, and what cannot work there. */
record TreeCheck(
    SlurmConf slurm, Placement placement, boolean v2, RuleSet rules, NodeRules onNode) {
  List<Finding> findings(ServiceCheck service) {
    JobSettings forNode = onNode.common();
    if (forNode.get(Setting.TREE) == TreeChoice.OWN && placement.holdsMemory(v2)) {
      return List.of(
          TREE.error(
              forNode.origin(Setting.TREE)
                  + " would take tasks out of Slurm's cgroups; set Tree=auto, or turn Slurm's cgroup plugins off"));
    }
    // Only on v1 can Slurm hold the cpuset alone, and we leave it there if we write none.
    if (forNode.get(Setting.TREE) == TreeChoice.OWN
        && placement.constrainsCores()
        && onNode.some(job -> job.get(Setting.CONSTRAIN_CORES))) {
      return List.of(
          TREE.error(
              forNode.origin(Setting.TREE)
                  + " would take tasks out of Slurm's cpusets; set Tree=auto, or leave the cores to Slurm with ConstrainCores=no in plugin.conf"));
    }
    if (forNode.get(Setting.TREE) == TreeChoice.SLURM && !placement.holdsMemory(v2)) {
      return List.of(
          TREE.error(
              forNode.origin(Setting.TREE)
                  + ", but Slurm puts steps in no memory cgroup; set Tree=auto, or turn on task/cgroup with ConstrainRAMSpace=yes"));
    }
    return placement.holdsMemory(v2) ? inSlurmsTree(service) : inOwnTree();
  }

  private List<Finding> inOwnTree() {
    String outside =
        "processes that pam_slurm_adopt adopts from ssh are outside the fence in our own tree";
    return List.of(
        TREE.ok("our own, since Slurm puts steps in no memory cgroup"),
        slurm.mentions("PrologFlags", "Contain") || slurm.mentions("PrologFlags", "X11")
            ? TREE.warning(
                outside
                    + "; to limit them, use proctrack/cgroup and task/cgroup with ConstrainRAMSpace=yes")
            : TREE.note(outside));
  }

  private List<Finding> inSlurmsTree(ServiceCheck service) {
    List<Finding> findings =
        new ArrayList<>(List.of(TREE.ok("Slurm's, which we tighten and watch")));
    if (v2 && service.stepsHaveOwnJvm()) {
      first(Setting.USER_MEMORY_QUOTA)
          .ifPresent(
              quota ->
                  findings.add(
                      TREE.warning(
                          quota
                              + ": Slurm's v2 tree has no cgroup per user, so without the node service only the cap per job holds;"
                              + " run 'systemctl enable --now stepfence', with host=auto or host=service")));
    }
    if (v2 && !placement.separatesTasks()) {
      String cause =
          "with proctrack/cgroup alone, the tasks of a step share one cgroup, so steps of several tasks are refused under ";
      String fix = "; turn on task/cgroup with ConstrainRAMSpace=yes";
      findings.add(
          first(Setting.DEFAULT_TASK_MEMORY)
              .map(limit -> TREE.error(cause + limit + fix))
              .orElse(TREE.warning(cause + "--fence-task-mem" + fix)));
    }
    return findings;
  }

  private <T> Optional<Assignment<T>> first(Setting<T> key) {
    return rules.uses(key).stream().findFirst();
  }
}

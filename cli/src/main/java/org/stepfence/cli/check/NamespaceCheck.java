package org.stepfence.cli.check;

import static org.stepfence.cli.check.Finding.Topic.PLUGSTACK;

import java.util.ArrayList;
import java.util.List;
import org.stepfence.bridge.loading.Declaration;
import org.stepfence.cli.slurm.Plugstack;

/**
 * C plugins that give tasks another root. Limits and reports hold beside them in any order, but a
 * Java plugin's mounts and change of folder may not.
 */
final class NamespaceCheck {
  private NamespaceCheck() {}

  static List<Finding> of(Plugstack stack, List<Declaration> plugins) {
    String mayMount = PluginCheck.namesWithHook(plugins, "taskInitPrivileged");
    String mayChangeFolder = PluginCheck.namesWithHook(plugins, "taskInitPrivileged", "taskInit");
    List<Finding> findings = new ArrayList<>();
    for (Plugstack.Other other : stack.others()) {
      boolean pyxis = other.name().contains("pyxis");
      if (pyxis && other.afterShim() && !mayChangeFolder.isEmpty()) {
        findings.add(
            PLUGSTACK.warning(
                other.origin()
                    + ": pyxis comes after stepfence, so in a container it undoes any change of folder by "
                    + mayChangeFolder
                    + "; load pyxis first"));
      }
      if (pyxis && !mayMount.isEmpty()) {
        findings.add(
            PLUGSTACK.note(
                other.origin()
                    + ": in either order, a pyxis container sees no mounts that are made by "
                    + mayMount
                    + "; use --container-mounts or an enroot hook for those"));
      }
      if (other.name().contains("chroot") && !mayMount.isEmpty()) {
        findings.add(
            PLUGSTACK.warning(
                other.origin()
                    + ": in either order, "
                    + other.name()
                    + " gives tasks a new root, and a task fails unless that has every path that is mounted by "
                    + mayMount
                    + "; bind those folders into the new root at the same paths"));
      }
    }
    return findings;
  }
}

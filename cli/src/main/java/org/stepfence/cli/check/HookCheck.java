package org.stepfence.cli.check;

import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.stepfence.bridge.loading.Declaration;
import org.stepfence.cli.slurm.Plugstack;
import org.stepfence.cli.slurm.SlurmConf;

/** What the hooks of the site's plugins ask of Slurm. The built-in plugin has none of these. */
final class HookCheck {
  private HookCheck() {}

  static void ofJobs(Findings found, SlurmConf slurm, List<Declaration> plugins) {
    String names = namesWithHook(plugins, "jobProlog", "jobEpilog");
    if (!names.isEmpty() && slurm.mentions("PrologFlags", "RunInJob")) {
      found.warning(
          "with PrologFlags=RunInJob, Slurm skips the prolog and epilog hooks of "
              + names
              + "; remove the flag, or do that work in Prolog and Epilog scripts");
    } else if (!names.isEmpty()) {
      found.note(
          "slurmd starts a process for every job to run each prolog or epilog hook of " + names);
    }
  }

  /**
   * C plugins that give tasks another root. Limits and reports hold beside them in any order, but a
   * Java plugin's mounts and change of folder may not.
   */
  static void besideOtherPlugins(Findings found, Plugstack stack, List<Declaration> plugins) {
    String mayMount = namesWithHook(plugins, "taskInitPrivileged");
    String mayChangeFolder = namesWithHook(plugins, "taskInitPrivileged", "taskInit");
    for (Plugstack.Other other : stack.others()) {
      boolean pyxis = other.name().contains("pyxis");
      if (pyxis && other.afterShim() && !mayChangeFolder.isEmpty()) {
        found.warning(
            other.origin()
                + ": pyxis comes after stepfence, so in a container it undoes any change of folder by "
                + mayChangeFolder
                + "; load pyxis first");
      }
      if (pyxis && !mayMount.isEmpty()) {
        found.note(
            other.origin()
                + ": in either order, a pyxis container sees no mounts that are made by "
                + mayMount
                + "; use --container-mounts or an enroot hook for those");
      }
      if (other.name().contains("chroot") && !mayMount.isEmpty()) {
        found.warning(
            other.origin()
                + ": in either order, "
                + other.name()
                + " gives tasks a new root, and a task fails unless that has every path that is mounted by "
                + mayMount
                + "; bind those folders into the new root at the same paths");
      }
    }
  }

  private static String namesWithHook(List<Declaration> plugins, String... hooks) {
    return plugins.stream()
        .filter(plugin -> Stream.of(hooks).anyMatch(plugin::hasHook))
        .map(Declaration::name)
        .collect(Collectors.joining(", "));
  }
}

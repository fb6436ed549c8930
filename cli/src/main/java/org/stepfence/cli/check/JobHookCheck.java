package org.stepfence.cli.check;

import static org.stepfence.cli.check.Finding.Topic.SLURM;

import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import org.stepfence.bridge.loading.Declared;
import org.stepfence.cli.slurm.PluginVersion;
import org.stepfence.cli.slurm.SlurmConf;

/** What a site plugin's prolog or epilog hook asks of slurmd. The built-in plugin needs neither. */
final class JobHookCheck {
  private JobHookCheck() {}

  static Optional<Finding> of(
      List<Declared> plugins, SlurmConf slurm, Optional<PluginVersion> release) {
    String names =
        plugins.stream()
            .filter(plugin -> plugin.hasHook("jobProlog") || plugin.hasHook("jobEpilog"))
            .map(Declared::name)
            .collect(Collectors.joining(", "));
    if (names.isEmpty()) {
      return Optional.empty();
    }
    if (slurm.mentions("PrologFlags", "RunInJob")) {
      return Optional.of(
          SLURM.warning(
              "with PrologFlags=RunInJob, Slurm skips the prolog and epilog hooks of "
                  + names
                  + "; remove the flag, or do that work in Prolog and Epilog scripts"));
    }
    // Those releases fork after loading us, which loses the thread that follows the config.
    boolean mayMissEdits = release.map(known -> known.isBefore(23, 11)).orElse(true);
    return Optional.of(
        SLURM.note(
            "slurmd starts a process for every job to run each prolog or epilog hook of "
                + names
                + (mayMissEdits
                    ? "; after adding such a plugin, restart a slurmd of 22.05 or 23.02 that runs without -D, or it will not call the hook"
                    : "")));
  }
}

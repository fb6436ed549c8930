package org.stepfence.cli.check;

import static org.stepfence.cli.check.Finding.Topic.SLURM;

import java.util.List;
import java.util.Optional;
import org.stepfence.bridge.loading.Declaration;
import org.stepfence.cli.slurm.SlurmConf;

/** What a site plugin's prolog or epilog hook asks of slurmd. The built-in plugin needs neither. */
final class JobHookCheck {
  private JobHookCheck() {}

  static Optional<Finding> of(List<Declaration> plugins, SlurmConf slurm) {
    String names = PluginCheck.namesWithHook(plugins, "jobProlog", "jobEpilog");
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
    return Optional.of(
        SLURM.note(
            "slurmd starts a process for every job to run each prolog or epilog hook of " + names));
  }
}

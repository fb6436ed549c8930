package org.stepfence.cli.check;

import java.nio.file.Path;
import java.util.Optional;
import org.stepfence.cli.slurm.SlurmConf;
import org.stepfence.cli.slurm.SlurmFiles;
import org.stepfence.cli.slurm.Slurmdbd;
import org.stepfence.proctrack.config.RuleSet;
import org.stepfence.proctrack.config.Setting;
import org.stepfence.proctrack.config.Setting.Assignment;
import org.stepfence.proctrack.config.Setting.CommentFormat;

/** Whether a site that hides jobs in squeue would show our comments in sacct. */
final class PrivacyCheck {
  private PrivacyCheck() {}

  static void run(Findings found, RuleSet rules, SlurmFiles slurm, Path home) {
    Optional<Assignment<CommentFormat>> comments =
        rules.uses(Setting.ADMIN_COMMENT).stream()
            .filter(line -> line.value() != CommentFormat.NO)
            .findFirst();
    if (comments.isEmpty()
        || !hidesJobs(slurm.conf())
        || !slurm.conf().mentions("AccountingStorageType", "slurmdbd")) {
      return;
    }
    Optional<SlurmConf> database = new Slurmdbd(slurm.paths(), home).settings();
    if (database.isEmpty()) {
      found.skipped(
          "cannot tell whether sacct hides the comments of "
              + comments.get()
              + ", since sacctmgr gave no answer and slurmdbd.conf cannot be read here; see that it has PrivateData=jobs too");
    } else if (!hidesJobs(database.get())) {
      found.warning(
          comments.get()
              + " puts each job's memory use into sacct, where every user sees it, since slurm.conf's PrivateData hides jobs but slurmdbd's does not; add jobs to PrivateData in slurmdbd.conf, and restart slurmdbd");
    }
  }

  // Slurm looks for these letters anywhere in the value.
  private static boolean hidesJobs(SlurmConf settings) {
    return settings.mentions("PrivateData", "job") || settings.mentions("PrivateData", "all");
  }
}

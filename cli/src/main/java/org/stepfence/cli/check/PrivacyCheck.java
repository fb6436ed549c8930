package org.stepfence.cli.check;

import static org.stepfence.cli.check.Finding.Topic.SLURM;

import java.util.Optional;
import java.util.function.Supplier;
import org.stepfence.cli.slurm.SlurmConf;
import org.stepfence.proctrack.config.RuleSet;
import org.stepfence.proctrack.config.Setting;
import org.stepfence.proctrack.config.Setting.Assignment;
import org.stepfence.proctrack.config.Setting.CommentFormat;

/** Whether a site that hides jobs in squeue would show our comments in sacct. */
final class PrivacyCheck {
  private PrivacyCheck() {}

  /** slurmdbd's settings are asked for only if they matter. */
  static Optional<Finding> of(
      RuleSet rules, SlurmConf slurm, Supplier<Optional<SlurmConf>> slurmdbd) {
    Optional<Assignment<CommentFormat>> comments =
        rules.uses(Setting.ADMIN_COMMENT).stream()
            .filter(line -> line.value() != CommentFormat.NO)
            .findFirst();
    if (comments.isEmpty()
        || !hidesJobs(slurm)
        || !slurm.mentions("AccountingStorageType", "slurmdbd")) {
      return Optional.empty();
    }
    Optional<SlurmConf> database = slurmdbd.get();
    if (database.isEmpty()) {
      return Optional.of(
          SLURM.skipped(
              "cannot tell whether sacct hides the comments of "
                  + comments.get()
                  + ", since sacctmgr gave no answer and slurmdbd.conf cannot be read here; see that it has PrivateData=jobs too"));
    }
    return hidesJobs(database.get())
        ? Optional.empty()
        : Optional.of(
            SLURM.warning(
                comments.get()
                    + " puts each job's memory use into sacct, where every user sees it, since slurm.conf's PrivateData hides jobs but slurmdbd's does not; add jobs to PrivateData in slurmdbd.conf, and restart slurmdbd"));
  }

  // Slurm looks for these letters anywhere in the value.
  private static boolean hidesJobs(SlurmConf settings) {
    return settings.mentions("PrivateData", "job") || settings.mentions("PrivateData", "all");
  }
}

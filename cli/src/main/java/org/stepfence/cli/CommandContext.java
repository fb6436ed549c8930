package org.stepfence.cli;

import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.stepfence.accounting.slurm.PendingJobs;
import org.stepfence.bridge.config.LastGoodConfigs;
import org.stepfence.cli.check.Accounts;
import org.stepfence.cli.check.Checker.Installation;
import org.stepfence.cli.slurm.SlurmFiles;
import org.stepfence.cli.slurm.SlurmPaths;
import org.stepfence.proctrack.Node;
import org.stepfence.proctrack.query.Description;
import org.stepfence.proctrack.query.Jobs;

/** All that a command learns from the machine. Each part is made only when asked for. */
class CommandContext {
  private @Nullable Node node;

  Node node() {
    if (node == null) {
      node = Node.real(accounts()::userName);
    }
    return node;
  }

  /** All jobs on this machine for root, and the caller's own for anyone else. */
  Jobs jobs() {
    return uid() == 0 ? node().jobs() : node().jobs().throughService();
  }

  Accounts accounts() {
    return new PosixAccounts();
  }

  /** With the groups that this machine knows the user to have. */
  Description.Identity identity(long user) {
    return JobOptions.identity(accounts(), Long.toString(user), List.of());
  }

  PendingJobs pendingJobs() {
    return PendingJobs.real();
  }

  /** The uid that runs the command. */
  long uid() {
    return node().callersUid();
  }

  boolean printsToTerminal() {
    return PosixAccounts.posix().libc().isatty(1) == 1;
  }

  /** Slurm's own configuration, as it is on disk. */
  SlurmFiles slurm() {
    return SlurmFiles.read(SlurmPaths.find(Path.of("/"), System.getenv()));
  }

  Installation installation() {
    return new Installation(
        Path.of(System.getProperty("stepfence.home", "/usr/lib/stepfence")),
        Path.of("/run/stepfence"),
        new LastGoodConfigs(LastGoodConfigs.FOLDER));
  }
}

package org.stepfence.cli;

import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.stepfence.accounting.slurm.PendingJobs;
import org.stepfence.bridge.config.LastGoodConfigs;
import org.stepfence.bridge.config.Trust;
import org.stepfence.cli.check.Accounts;
import org.stepfence.cli.check.Checker.Installation;
import org.stepfence.cli.slurm.SiteConfig;
import org.stepfence.cli.slurm.SlurmFiles;
import org.stepfence.cli.slurm.SlurmPaths;
import org.stepfence.proctrack.Node;
import org.stepfence.proctrack.query.Description;
import org.stepfence.proctrack.query.Jobs;
import org.stepfence.spi.ConfigException;

/** All that a command learns from the machine. Each part is made only when asked for. */
class CommandContext {
  private @Nullable Node node;
  private @Nullable Boolean isOperator;

  Node node() {
    if (node == null) {
      node = Node.real(accounts()::userName);
    }
    return node;
  }

  /** All jobs on this machine for root, and for anyone else those that the node service shows. */
  Jobs jobs() {
    return uid() == 0 ? node().jobs() : node().jobs().throughService();
  }

  /** Whether the caller is root or one of the {@code Operators}. */
  boolean seesAllJobs() {
    if (uid() == 0) {
      return true;
    }
    if (isOperator == null) {
      List<Long> groups =
          operators().stream().flatMap(group -> accounts().gid(group).stream()).toList();
      isOperator = !groups.isEmpty() && !Collections.disjoint(identity(uid()).gids(), groups);
    }
    return isOperator;
  }

  // This only widens what is asked for: Slurm and the node service decide what they tell.
  private Set<String> operators() {
    try {
      return node().operators(SiteConfig.find(slurm(), Optional.empty()).rules(Trust.ANYONE));
    } catch (ConfigException e) {
      return Set.of();
    }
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

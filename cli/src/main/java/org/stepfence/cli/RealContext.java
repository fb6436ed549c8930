package org.stepfence.cli;

import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import org.stepfence.bridge.config.LastGoodConfigs;
import org.stepfence.cli.check.Accounts;
import org.stepfence.cli.check.Installation;
import org.stepfence.cli.slurm.SlurmFiles;
import org.stepfence.cli.slurm.SlurmPaths;
import org.stepfence.proctrack.Node;
import org.stepfence.proctrack.query.Jobs;

/** The machine on which we run. */
final class RealContext implements CommandContext {
  private @Nullable Node node;

  @Override
  public Node node() {
    if (node == null) {
      node = Node.real(accounts()::userName);
    }
    return node;
  }

  @Override
  public Jobs jobs() {
    return uid() == 0 ? node().jobs() : node().jobs().throughService();
  }

  @Override
  public Accounts accounts() {
    return new PosixAccounts();
  }

  @Override
  public long uid() {
    return node().callersUid();
  }

  @Override
  public boolean printsToTerminal() {
    return PosixAccounts.posix().libc().isatty(1) == 1;
  }

  @Override
  public SlurmFiles slurm() {
    return SlurmFiles.read(SlurmPaths.find(Path.of("/"), System.getenv()));
  }

  @Override
  public Installation installation() {
    return Installation.real();
  }

  @Override
  public LastGoodConfigs lastGoodConfigs() {
    return new LastGoodConfigs(LastGoodConfigs.FOLDER);
  }
}

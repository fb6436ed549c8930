package org.stepfence.cli;

import org.stepfence.bridge.config.LastGoodConfigs;
import org.stepfence.cli.check.Accounts;
import org.stepfence.cli.check.Installation;
import org.stepfence.cli.slurm.SlurmFiles;
import org.stepfence.proctrack.Node;
import org.stepfence.proctrack.query.Jobs;

/** All that a command learns from outside. Each part is made only when asked for. */
interface CommandContext {
  Node node();

  /** All jobs on this machine for root, and the caller's own for anyone else. */
  Jobs jobs();

  Accounts accounts();

  /** The uid that runs the command. */
  long uid();

  boolean printsToTerminal();

  /** Slurm's own configuration, as it is on disk. */
  SlurmFiles slurm();

  Installation installation();

  LastGoodConfigs lastGoodConfigs();
}

package org.stepfence.cli.system;

import java.nio.file.Path;
import java.util.List;
import org.stepfence.cli.slurm.SlurmFiles;
import org.stepfence.proctrack.step.Machine;
import org.stepfence.proctrack.step.Sweeper;

/** All that a command learns from outside. Each part is made only when asked for. */
public interface Surroundings {
  String NODE_HELP = "Slurm's name for the node (default: this machine's).";

  Machine machine();

  Accounts accounts();

  /** The uid that runs the command. */
  long uid();

  boolean printsToTerminal();

  Sweeper.SlurmController controller();

  /** Slurm's own configuration, as it is on disk. */
  SlurmFiles slurm();

  Installation installation();

  /** Slurm's names for this machine: at least one. */
  default List<String> nodeNames(SlurmFiles slurm) {
    List<String> known = machine().store().nodes();
    if (!known.isEmpty()) {
      return known;
    }
    String host =
        machine().proc().kernel().read(Path.of("/proc/sys/kernel/hostname")).orElse("localhost");
    return slurm.conf().nodesOn(host.replaceFirst("\\..*", ""));
  }
}

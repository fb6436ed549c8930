package org.stepfence.cli.system;

import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import org.stepfence.cli.slurm.SlurmFiles;
import org.stepfence.cli.slurm.SlurmPaths;
import org.stepfence.proctrack.kernel.Kernel;
import org.stepfence.proctrack.step.Machine;
import org.stepfence.proctrack.step.Squeue;
import org.stepfence.proctrack.step.Sweeper;

/** The machine on which we run. */
public final class RealSurroundings implements Surroundings {
  private @Nullable Machine machine;

  @Override
  public Machine machine() {
    if (machine == null) {
      machine = Machine.real();
    }
    return machine;
  }

  @Override
  public Accounts accounts() {
    return new PosixAccounts();
  }

  @Override
  public long uid() {
    return Kernel.real().field(Path.of("/proc/self/status"), "Uid:").orElseThrow();
  }

  @Override
  public boolean printsToTerminal() {
    return PosixAccounts.posix().libc().isatty(1) == 1;
  }

  @Override
  public Sweeper.SlurmController controller() {
    return new Squeue();
  }

  @Override
  public SlurmFiles slurm() {
    return SlurmFiles.read(SlurmPaths.find(Path.of("/"), System.getenv()));
  }

  @Override
  public Installation installation() {
    return Installation.real();
  }
}

package org.stepfence.bridge.dispatch;

import java.util.List;
import java.util.Optional;
import org.stepfence.api.Bytes;
import org.stepfence.api.Command;

/** One run of srun, sbatch or salloc. */
public interface ClientProcess {
  /** Which it is. */
  Command command();

  /** Its name and arguments. */
  List<Bytes> commandLine();

  /** One of Slurm's options as Slurm prints it, if the user gave it. */
  Optional<Bytes> option(String name);

  /** sbatch's script, unless it cannot be read a second time. */
  Optional<Bytes> script();
}

package org.stepfence.api;

import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Optional;

/**
 * What a user asks of srun, sbatch or salloc, as Slurm has read it from the command line, the
 * environment and the script. It lacks the defaults that the controller adds. A user can leave the
 * plugin out or change the job later, so a check of this is a courtesy; the binding one reads
 * {@link Job#memory} and {@link Job#record} on the node.
 */
public interface Request {
  /** The time limit of {@code --time=0} and {@code --time=UNLIMITED}. */
  Duration UNLIMITED = ChronoUnit.FOREVER.getDuration();

  /** {@code --mem}, in which zero asks for all of each node's memory. */
  Optional<Size> memoryPerNode();

  /** {@code --mem-per-cpu}. */
  Optional<Size> memoryPerCpu();

  /** {@code --mem-per-gpu}. */
  Optional<Size> memoryPerGpu();

  /** {@code --time}. */
  Optional<Duration> timeLimit();

  /** {@code --partition}, which may name several; empty for the default partition. */
  List<String> partitions();

  /**
   * Any of Slurm's own options, as Slurm prints it.
   *
   * @param name the long name without dashes, such as {@code cpus-per-task}
   */
  Optional<Bytes> option(String name);

  /**
   * The {@code #SBATCH} lines that sbatch heeds, whole and in order. Empty in other commands, and
   * for a script that came through a pipe, whose options still show in the other methods.
   */
  List<Bytes> scriptDirectives();
}

package org.stepfence.api;

/** The Slurm commands that load plugins. */
public enum Command {
  SRUN,
  SBATCH,
  SALLOC,
  SCRONTAB
}

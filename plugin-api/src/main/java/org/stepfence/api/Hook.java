package org.stepfence.api;

/**
 * What every hook may ask. A hook object is valid only during its call; for later, keep a {@link
 * RunningStep}.
 */
public interface Hook {
  /** The version of the Slurm that called. */
  SlurmVersion slurmVersion();

  /** The admin's arguments, as the plugin's record of {@link Argument}s. */
  <A extends Record> A arguments(Class<A> type);
}

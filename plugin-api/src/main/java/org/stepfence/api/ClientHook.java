package org.stepfence.api;

/** A hook in srun, sbatch or salloc, after options are read. */
public interface ClientHook extends ClientInit, WithOptions {
  /** What the user asks for. A heterogeneous job has one call of the hook for each component. */
  Request request();
}

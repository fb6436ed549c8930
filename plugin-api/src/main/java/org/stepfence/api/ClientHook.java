package org.stepfence.api;

/** A hook in srun, sbatch or salloc, after options are read. */
public interface ClientHook extends ClientInit, WithOptions {}

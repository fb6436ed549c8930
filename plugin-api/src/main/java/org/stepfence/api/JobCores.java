package org.stepfence.api;

/**
 * The cores allocated to a job on this node.
 *
 * @param abstractCores Slurm's own core numbers, which mean nothing to the kernel
 * @param cpus the kernel's CPU ids, as Slurm maps them
 */
public record JobCores(IdSet abstractCores, IdSet cpus) {}

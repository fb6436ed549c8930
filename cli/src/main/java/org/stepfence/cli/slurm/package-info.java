/** Slurm's own files, found and read as Slurm does, and without asking any daemon. */
@NullMarked
package org.stepfence.cli.slurm;

import org.jspecify.annotations.NullMarked;

/** Slurm's own commands, which run with this process's rights. */
@NullMarked
package org.stepfence.proctrack.slurm;

import org.jspecify.annotations.NullMarked;

/** Slurm's own commands, and what they tell of jobs. */
@NullMarked
package org.stepfence.accounting.slurm;

import org.jspecify.annotations.NullMarked;

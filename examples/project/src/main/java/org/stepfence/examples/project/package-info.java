/** A check in srun, sbatch and salloc. */
@NullMarked
package org.stepfence.examples.project;

import org.jspecify.annotations.NullMarked;

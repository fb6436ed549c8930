/** Watches running steps: explains kills, samples memory, and puts back limits that Slurm reset. */
@NullMarked
package org.stepfence.proctrack.supervise;

import org.jspecify.annotations.NullMarked;

/** Sums up many jobs, from records or from Slurm's accounting. */
@NullMarked
package org.stepfence.accounting.waste;

import org.jspecify.annotations.NullMarked;

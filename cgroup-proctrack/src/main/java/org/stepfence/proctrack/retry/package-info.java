/** Requeues a batch job with more memory, and sees that through however long Slurm takes. */
@NullMarked
package org.stepfence.proctrack.retry;

import org.jspecify.annotations.NullMarked;

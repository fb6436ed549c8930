/** Fences a step, tears it down, and sweeps up after one that died. */
@NullMarked
package org.stepfence.proctrack.launch;

import org.jspecify.annotations.NullMarked;

/** Sums up many jobs: what they asked for, what they needed, and their kills. */
@NullMarked
package org.stepfence.proctrack.waste;

import org.jspecify.annotations.NullMarked;

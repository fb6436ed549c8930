/**
 * A step's cgroups, in our own tree or in Slurm's: finding and fencing them at its launch, and
 * clearing them away at its end or in a sweep.
 */
@NullMarked
package org.stepfence.proctrack.step;

import org.jspecify.annotations.NullMarked;

/**
 * Where a step's cgroups are, in our own tree or in Slurm's; fencing them, and clearing them away.
 */
@NullMarked
package org.stepfence.proctrack.tree;

import org.jspecify.annotations.NullMarked;

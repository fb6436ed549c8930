/** What stepfence promises, shown on real Slurm and real cgroups with real hogs. */
@NullMarked
package org.stepfence.lab.cases;

import org.jspecify.annotations.NullMarked;

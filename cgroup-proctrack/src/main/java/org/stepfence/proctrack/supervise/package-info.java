/**
 * Supervises running steps: explains kills, samples memory, puts back limits that Slurm reset, and
 * chooses who dies at a limit that jobs share.
 */
@NullMarked
package org.stepfence.proctrack.supervise;

import org.jspecify.annotations.NullMarked;

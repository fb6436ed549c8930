/**
 * Shared memory that outlives its job: how much each job left, who still holds it, and its removal.
 */
@NullMarked
package org.stepfence.proctrack.leftovers;

import org.jspecify.annotations.NullMarked;

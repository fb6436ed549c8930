/** A step's place in its job, and what it asks of the job beyond its own node. */
@NullMarked
package org.stepfence.proctrack.job;

import org.jspecify.annotations.NullMarked;

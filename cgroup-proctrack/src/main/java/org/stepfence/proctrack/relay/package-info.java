/** Carries messages between a job's steps and nodes. */
@NullMarked
package org.stepfence.proctrack.relay;

import org.jspecify.annotations.NullMarked;

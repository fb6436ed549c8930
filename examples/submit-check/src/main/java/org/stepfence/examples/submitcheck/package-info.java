/** Checks a job's memory and time at submission and on the node. */
@NullMarked
package org.stepfence.examples.submitcheck;

import org.jspecify.annotations.NullMarked;

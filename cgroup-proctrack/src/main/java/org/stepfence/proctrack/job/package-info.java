/** Each job and its steps, in memory and in the files that outlast a JVM. */
@NullMarked
package org.stepfence.proctrack.job;

import org.jspecify.annotations.NullMarked;

/** What outlives any one of our processes: files under {@code /run/stepfence}, and their locks. */
@NullMarked
package org.stepfence.proctrack.state;

import org.jspecify.annotations.NullMarked;

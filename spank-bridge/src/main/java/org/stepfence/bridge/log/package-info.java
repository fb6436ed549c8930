/** slf4j's way into Slurm's log. */
@NullMarked
package org.stepfence.bridge.log;

import org.jspecify.annotations.NullMarked;

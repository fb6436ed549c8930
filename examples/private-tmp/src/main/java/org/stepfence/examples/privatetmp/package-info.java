/** Gives each job its own /tmp and /dev/shm. */
@NullMarked
package org.stepfence.examples.privatetmp;

import org.jspecify.annotations.NullMarked;

/** The one door to the kernel: its files, and the few system calls that Java lacks. */
@NullMarked
package org.stepfence.proctrack.kernel;

import org.jspecify.annotations.NullMarked;

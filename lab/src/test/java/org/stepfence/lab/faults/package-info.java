/** Faults of the shim and of both hosts, on a native cluster. */
@NullMarked
package org.stepfence.lab.faults;

import org.jspecify.annotations.NullMarked;

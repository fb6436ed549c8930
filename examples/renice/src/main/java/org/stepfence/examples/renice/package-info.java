/** An option, an argument, and an action in each task. */
@NullMarked
package org.stepfence.examples.renice;

import org.jspecify.annotations.NullMarked;

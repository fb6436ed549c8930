/** Work as root in the prolog and epilog, on files that a user controls. */
@NullMarked
package org.stepfence.examples.scratch;

import org.jspecify.annotations.NullMarked;

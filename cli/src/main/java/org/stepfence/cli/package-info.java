/** The {@code stepfence} command. */
@NullMarked
package org.stepfence.cli;

import org.jspecify.annotations.NullMarked;

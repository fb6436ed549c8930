/** The checks of the config and the node. None of them writes, or asks the controller. */
@NullMarked
package org.stepfence.cli.check;

import org.jspecify.annotations.NullMarked;

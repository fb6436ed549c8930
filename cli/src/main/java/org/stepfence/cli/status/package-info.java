/** The live tree, with the kernel's figures. */
@NullMarked
package org.stepfence.cli.status;

import org.jspecify.annotations.NullMarked;

/** What commands print, and how they end. */
@NullMarked
package org.stepfence.cli.output;

import org.jspecify.annotations.NullMarked;

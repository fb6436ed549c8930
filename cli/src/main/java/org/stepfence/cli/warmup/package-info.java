/**
 * Runs made-up steps through the real launch path, to compile it or to list its classes for CDS.
 */
@NullMarked
package org.stepfence.cli.warmup;

import org.jspecify.annotations.NullMarked;

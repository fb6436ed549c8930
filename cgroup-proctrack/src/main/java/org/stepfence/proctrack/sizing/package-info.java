/** Lowers what pending jobs reserve, and shows on past jobs what a config would have done. */
@NullMarked
package org.stepfence.proctrack.sizing;

import org.jspecify.annotations.NullMarked;

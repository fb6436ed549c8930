/**
 * This machine as a whole: the limits that its jobs share, and the sweep for what dead jobs left.
 */
@NullMarked
package org.stepfence.proctrack.node;

import org.jspecify.annotations.NullMarked;

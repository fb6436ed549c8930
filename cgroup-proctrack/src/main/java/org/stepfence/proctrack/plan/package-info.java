/** From an allocation, its rules and the user's options to a plan of limits. Pure. */
@NullMarked
package org.stepfence.proctrack.plan;

import org.jspecify.annotations.NullMarked;

/** Status, explain and signal, for root and for users. */
@NullMarked
package org.stepfence.proctrack.query;

import org.jspecify.annotations.NullMarked;

/** The records of kills and steps, and the words in which users are told of them. */
@NullMarked
package org.stepfence.proctrack.report;

import org.jspecify.annotations.NullMarked;

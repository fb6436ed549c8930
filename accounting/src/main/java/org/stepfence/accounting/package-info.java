/** Records, summaries, advice and their text. Nothing here knows of cgroups. */
@NullMarked
package org.stepfence.accounting;

import org.jspecify.annotations.NullMarked;

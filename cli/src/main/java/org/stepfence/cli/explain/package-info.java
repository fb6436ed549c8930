/** Why a job has the limits that it has. */
@NullMarked
package org.stepfence.cli.explain;

import org.jspecify.annotations.NullMarked;

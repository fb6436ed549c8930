/** What the commands do to jobs: signals and sweeps. */
@NullMarked
package org.stepfence.cli.control;

import org.jspecify.annotations.NullMarked;

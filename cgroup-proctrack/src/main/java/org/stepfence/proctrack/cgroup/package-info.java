/** What cgroup v1 and v2 each call things, and how each wants them written. */
@NullMarked
package org.stepfence.proctrack.cgroup;

import org.jspecify.annotations.NullMarked;

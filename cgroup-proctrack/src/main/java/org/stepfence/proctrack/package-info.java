/**
 * The built-in plugin. {@link org.stepfence.proctrack.FencePlugin} takes the hooks; a {@code
 * StepLaunch} goes from {@code config} through a {@code plan} to the {@code cgroup} files, and then
 * {@code supervise} takes over.
 */
@NullMarked
package org.stepfence.proctrack;

import org.jspecify.annotations.NullMarked;

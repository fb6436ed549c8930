/**
 * Slurm's SPANK interface in Java. Start at {@link org.stepfence.api.Plugin}.
 *
 * <p>Plugins implement {@code Plugin} alone. The other interfaces are implemented by stepfence and
 * may gain methods in any release.
 */
@NullMarked
package org.stepfence.api;

import org.jspecify.annotations.NullMarked;

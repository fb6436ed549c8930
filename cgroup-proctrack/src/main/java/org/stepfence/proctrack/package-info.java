/**
 * The built-in plugin. {@link org.stepfence.proctrack.FencePlugin} takes the hooks; a {@code
 * Launch} goes from {@code rules} through a {@code plan} to the {@code tree}, and then {@code
 * watch} takes over.
 */
@NullMarked
package org.stepfence.proctrack;

import org.jspecify.annotations.NullMarked;

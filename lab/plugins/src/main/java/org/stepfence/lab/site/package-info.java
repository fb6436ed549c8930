/** Plugins for the lab's tests. Each is one file, and becomes a jar of its own. */
@NullMarked
package org.stepfence.lab.site;

import org.jspecify.annotations.NullMarked;

/** The annotation processor that writes a plugin's declaration. Not part of the public API. */
@NullMarked
package org.stepfence.processor;

import org.jspecify.annotations.NullMarked;

/**
 * What the built-in plugin needs beyond a site's: the config's lines, a life in the node service,
 * and a way to publish its fence. Not part of the public API, and hidden from site plugins.
 */
@NullMarked
package org.stepfence.spi;

import org.jspecify.annotations.NullMarked;

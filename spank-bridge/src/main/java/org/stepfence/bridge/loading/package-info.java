/**
 * Loads a site's config and plugins, and binds their arguments and options. An embedded JVM runs
 * this at every launch, so it avoids what is slow on first use: regex, streams and lambdas.
 */
@NullMarked
package org.stepfence.bridge.loading;

import org.jspecify.annotations.NullMarked;

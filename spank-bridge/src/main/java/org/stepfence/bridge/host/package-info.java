/** The two hosts, which connect the shim's socket to the dispatchers. */
@NullMarked
package org.stepfence.bridge.host;

import org.jspecify.annotations.NullMarked;

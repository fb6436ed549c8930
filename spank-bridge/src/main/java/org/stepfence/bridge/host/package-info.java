/** The two hosts, and the session that turns the shim's messages into calls of the dispatchers. */
@NullMarked
package org.stepfence.bridge.host;

import org.jspecify.annotations.NullMarked;

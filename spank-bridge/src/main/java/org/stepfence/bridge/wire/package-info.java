/**
 * The frames and values of the shim's protocol, which docs/shim.md describes. The C side is
 * c-shim/src/link/wire.c.
 */
@NullMarked
package org.stepfence.bridge.wire;

import org.jspecify.annotations.NullMarked;

/**
 * Calls the plugins' hooks and contains their failures. Facts come in and actions go out; nothing
 * here knows of sockets.
 */
@NullMarked
package org.stepfence.bridge.dispatch;

import org.jspecify.annotations.NullMarked;

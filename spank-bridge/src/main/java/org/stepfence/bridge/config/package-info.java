/** Turns plugin.conf and plugstack.conf's arguments into lines of settings, whatever their keys. */
@NullMarked
package org.stepfence.bridge.config;

import org.jspecify.annotations.NullMarked;

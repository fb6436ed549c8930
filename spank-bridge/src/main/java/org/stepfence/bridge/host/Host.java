package org.stepfence.bridge.host;

import org.stepfence.bridge.loading.Site;
import org.stepfence.bridge.wire.Opening;
import org.stepfence.spi.ConfigException;

/** What a session needs from the JVM that it runs in. */
interface Host {
  boolean isService();

  Site load(Opening opening) throws ConfigException;
}

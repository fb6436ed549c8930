package org.stepfence.bridge.dispatch;

import org.stepfence.bridge.loading.Site;
import org.stepfence.spi.ConfigException;

/** Gives a dispatcher its site, when its first hook needs one. */
public interface Sites {
  /** The site as its files are now. */
  Site load() throws ConfigException;
}

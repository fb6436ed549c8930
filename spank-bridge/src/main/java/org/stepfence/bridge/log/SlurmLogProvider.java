package org.stepfence.bridge.log;

import org.slf4j.ILoggerFactory;
import org.slf4j.Logger;
import org.slf4j.helpers.NOP_FallbackServiceProvider;

/** What {@link Logs#install} names to slf4j. As in slf4j's own fallback, there is no MDC. */
public final class SlurmLogProvider extends NOP_FallbackServiceProvider implements ILoggerFactory {
  @Override
  public Logger getLogger(String name) {
    return new SlurmLogger(name);
  }

  @Override
  public ILoggerFactory getLoggerFactory() {
    return this;
  }
}

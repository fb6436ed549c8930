package org.stepfence.proctrack.kernel;

import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** A class's logger. It starts slf4j only for a line, which a healthy launch does not have. */
public record Log(Class<?> owner) {
  public void warn(String format, @Nullable Object... arguments) {
    LoggerFactory.getLogger(owner).warn(format, arguments);
  }

  public void info(String format, @Nullable Object... arguments) {
    LoggerFactory.getLogger(owner).info(format, arguments);
  }

  public void debug(String format, @Nullable Object... arguments) {
    LoggerFactory.getLogger(owner).debug(format, arguments);
  }
}

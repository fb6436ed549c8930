package org.stepfence.bridge.log;

import org.jspecify.annotations.Nullable;
import org.slf4j.Marker;
import org.slf4j.event.Level;
import org.slf4j.helpers.LegacyAbstractLogger;
import org.slf4j.helpers.MessageFormatter;

/** A site plugin's lines start with its class's simple name; ours need no more than the prefix. */
final class SlurmLogger extends LegacyAbstractLogger {
  private final String label;

  SlurmLogger(String name) {
    this.name = name;
    boolean ours =
        name.startsWith("org.stepfence.bridge.") || name.startsWith("org.stepfence.proctrack.");
    label = ours ? "" : name.substring(name.lastIndexOf('.') + 1) + ": ";
  }

  @Override
  protected void handleNormalizedLoggingCall(
      Level level,
      @Nullable Marker marker,
      String pattern,
      Object @Nullable [] arguments,
      @Nullable Throwable thrown) {
    String message = MessageFormatter.basicArrayFormat(pattern, arguments);
    Logs.current().log(level, Logs.describe(label + message, thrown));
  }

  @Override
  protected @Nullable String getFullyQualifiedCallerName() {
    return null;
  }

  @Override
  public boolean isTraceEnabled() {
    return false;
  }

  @Override
  public boolean isDebugEnabled() {
    return Logs.current().debugs();
  }

  @Override
  public boolean isInfoEnabled() {
    return true;
  }

  @Override
  public boolean isWarnEnabled() {
    return true;
  }

  @Override
  public boolean isErrorEnabled() {
    return true;
  }
}

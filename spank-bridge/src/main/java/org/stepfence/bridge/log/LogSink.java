package org.stepfence.bridge.log;

import org.slf4j.event.Level;

/** Where log lines go. Usable from any thread. */
public interface LogSink {
  /** Whether lines below {@code INFO} are wanted. */
  boolean debugs();

  /** Writes text that is printable already. */
  void log(Level level, String text);
}

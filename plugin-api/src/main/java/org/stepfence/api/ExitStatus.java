package org.stepfence.api;

/** How a task ended. */
public sealed interface ExitStatus {
  /** The task exited. */
  record Exited(int code) implements ExitStatus {}

  /** A signal ended the task. */
  record Signaled(int signal, boolean coreDumped) implements ExitStatus {}

  /** Decodes the status that wait(2) gives. */
  static ExitStatus ofWaitStatus(int status) {
    int signal = status & 0x7f;
    return signal == 0
        ? new Exited((status >> 8) & 0xff)
        : new Signaled(signal, (status & 0x80) != 0);
  }
}

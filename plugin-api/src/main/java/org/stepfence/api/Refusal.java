package org.stepfence.api;

/** Fails this job alone, with a message for its user. The node stays in service. */
public final class Refusal extends RuntimeException {
  private static final long serialVersionUID = 1;

  /** The message should say what was refused, why, and what to do instead. */
  public Refusal(String message) {
    super(message);
  }

  /** As {@link #Refusal(String)}; the cause goes to the log alone. */
  public Refusal(String message, Throwable cause) {
    super(message, cause);
  }
}

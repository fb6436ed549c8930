package org.stepfence.bridge.wire;

/** The other side broke the protocol, so the connection is closed. */
public final class Malformed extends Exception {
  private static final long serialVersionUID = 1;

  /** Says what was wrong. */
  public Malformed(String message) {
    super(message);
  }
}

package org.stepfence.api;

/**
 * Says that this node cannot run jobs until an admin acts. It fails the SPANK hook, which under
 * {@code required} fails the launch and may drain the node. Never throw it for anything that a user
 * can cause.
 */
public final class NodeFault extends RuntimeException {
  private static final long serialVersionUID = 1;

  /** The message should be one line that names the cause and the fix. */
  public NodeFault(String message) {
    super(message);
  }

  /** As {@link #NodeFault(String)}; the cause goes to the log alone. */
  public NodeFault(String message, Throwable cause) {
    super(message, cause);
  }
}

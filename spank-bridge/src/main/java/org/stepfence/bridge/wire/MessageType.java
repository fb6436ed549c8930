package org.stepfence.bridge.wire;

/** In the order of the protocol's numbers. */
public enum MessageType {
  HELLO,
  OPEN,
  HOOK,
  ANSWER,
  REPLY,
  ASK,
  LOG,
  TELL,
  CANCEL_STEP,
  CANCEL_JOB;

  /** Changes when an older peer would misread a message. Additions only raise the revision. */
  public static final int PROTOCOL_VERSION = 1;

  /** In bytes, with the type but without the length. */
  public static final int LARGEST_MESSAGE = 16 << 20;
}

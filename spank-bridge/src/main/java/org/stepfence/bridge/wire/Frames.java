package org.stepfence.bridge.wire;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** Cuts a stream into messages. It holds only bytes that have arrived, whatever a length claims. */
public final class Frames {
  private static final int UNKNOWN = -1;

  private ByteArrayOutputStream partial = new ByteArrayOutputStream();
  private int length = UNKNOWN;

  /** Takes the bytes, and gives the messages that they complete. */
  public List<Decoder> feed(byte[] bytes, int count) throws Malformed {
    List<Decoder> messages = new ArrayList<>();
    for (int at = 0; at < count; ) {
      int wanted = length == UNKNOWN ? Integer.BYTES : length;
      int taken = Math.min(wanted - partial.size(), count - at);
      partial.write(bytes, at, taken);
      at += taken;
      if (partial.size() < wanted) {
        break;
      }
      byte[] whole = partial.toByteArray();
      partial = new ByteArrayOutputStream();
      if (length == UNKNOWN) {
        length = checked(ByteBuffer.wrap(whole).getInt());
      } else {
        messages.add(new Decoder(whole));
        length = UNKNOWN;
      }
    }
    return messages;
  }

  /** The length of the message that has begun to arrive, or 0. */
  public int unfinishedLength() {
    return length == UNKNOWN ? 0 : length;
  }

  private static int checked(int length) throws Malformed {
    if (length < 1 || length > MessageType.LARGEST_MESSAGE) {
      throw new Malformed("a message claims " + Integer.toUnsignedString(length) + " bytes");
    }
    return length;
  }
}

package org.stepfence.bridge.wire;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.stepfence.api.Bytes;

/** Writes big-endian 64-bit numbers, strings and blobs. */
public final class Encoder {
  private final ByteArrayOutputStream out = new ByteArrayOutputStream();

  /** A number. */
  public Encoder number(long number) {
    out.writeBytes(ByteBuffer.allocate(Long.BYTES).putLong(number).array());
    return this;
  }

  /** A constant of one of the enums whose order the protocol fixes. */
  @SuppressWarnings("EnumOrdinal")
  public Encoder choice(Enum<?> constant) {
    return number(constant.ordinal());
  }

  /** Bytes without NUL, which get one at their end so that C can use them in place. */
  public Encoder bytes(Bytes string) {
    byte[] bytes = string.toByteArray();
    return blob(Arrays.copyOf(bytes, bytes.length + 1));
  }

  /** Text without NUL, as UTF-8. */
  public Encoder text(String text) {
    return bytes(Bytes.of(text));
  }

  /** What another encoder holds, after its length. */
  public Encoder blob(Encoder inner) {
    return blob(inner.out.toByteArray());
  }

  private Encoder blob(byte[] bytes) {
    out.writeBytes(ByteBuffer.allocate(Integer.BYTES).putInt(bytes.length).array());
    out.writeBytes(bytes);
    return this;
  }

  /** Whether this fits in one message. */
  public boolean fits() {
    return out.size() < MessageType.LARGEST_MESSAGE;
  }

  /** All that was written, as one message. */
  @SuppressWarnings("EnumOrdinal")
  public byte[] frame(MessageType type) {
    return ByteBuffer.allocate(Integer.BYTES + 1 + out.size())
        .putInt(1 + out.size())
        .put((byte) type.ordinal())
        .put(out.toByteArray())
        .array();
  }
}

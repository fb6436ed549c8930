package org.stepfence.bridge.wire;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.stepfence.api.Bytes;

/** Reads one message. No length or count is believed beyond the bytes that are there. */
public final class Decoder {
  private final ByteBuffer in;

  /** For a message without its length. */
  public Decoder(byte[] message) {
    in = ByteBuffer.wrap(message);
  }

  /** The type, which comes first. */
  public MessageType type() throws Malformed {
    need(1);
    return pick(MessageType.values(), in.get());
  }

  /** A number. */
  public long number() throws Malformed {
    need(Long.BYTES);
    return in.getLong();
  }

  /** A number from 0 to the given one. */
  public long numberUpTo(long largest) throws Malformed {
    long number = number();
    if (number < 0 || number > largest) {
      throw new Malformed("the number " + number + " is not from 0 to " + largest);
    }
    return number;
  }

  /** 0 or 1. */
  public boolean flag() throws Malformed {
    return numberUpTo(1) == 1;
  }

  /** One of the constants, by its place. */
  public <T> T choice(T[] constants) throws Malformed {
    return pick(constants, number());
  }

  private static <T> T pick(T[] constants, long place) throws Malformed {
    if (place < 0 || place >= constants.length) {
      throw new Malformed(place + " is no " + constants[0].getClass().getSimpleName());
    }
    return constants[(int) place];
  }

  /** A string, without its NUL. */
  public Bytes bytes() throws Malformed {
    need(Integer.BYTES);
    int size = in.getInt();
    need(size);
    byte[] bytes = new byte[size - 1];
    if (in.get(bytes).get() != 0) {
      throw new Malformed("a string does not end with NUL");
    }
    return Bytes.of(bytes);
  }

  /** A string, as UTF-8. */
  public String text() throws Malformed {
    return bytes().toString();
  }

  /** A count, then that many strings. */
  public List<Bytes> strings() throws Malformed {
    List<Bytes> strings = new ArrayList<>();
    for (long left = numberUpTo(Integer.MAX_VALUE); left > 0; left--) {
      strings.add(bytes());
    }
    return List.copyOf(strings);
  }

  /** A count, then that many numbers. */
  public List<Long> numbers() throws Malformed {
    List<Long> numbers = new ArrayList<>();
    for (long left = numberUpTo(Integer.MAX_VALUE); left > 0; left--) {
      numbers.add(number());
    }
    return List.copyOf(numbers);
  }

  /** Checks that all was read. */
  public void end() throws Malformed {
    if (in.hasRemaining()) {
      throw new Malformed("a message has " + in.remaining() + " bytes too many");
    }
  }

  private void need(int bytes) throws Malformed {
    if (bytes < 1 || bytes > in.remaining()) {
      throw new Malformed("a message is cut short");
    }
  }
}

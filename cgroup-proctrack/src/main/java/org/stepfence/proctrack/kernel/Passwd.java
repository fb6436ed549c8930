package org.stepfence.proctrack.kernel;

import com.sun.jna.Memory;
import com.sun.jna.Native;
import com.sun.jna.Pointer;
import java.util.Optional;

/** Users' names, from the name service. */
public final class Passwd {
  /** Room for a {@code struct passwd}, whose first field is the name. */
  private static final int ENTRY_BYTES = 128;

  private static final int TEXT_BYTES = 1 << 16;

  static {
    Native.register(Passwd.class, Jna.process());
  }

  private Passwd() {}

  private static native int getpwuid_r(
      int uid, Pointer entry, Pointer text, long length, long[] found);

  /** It can wait for as long as the name service does. */
  public static Optional<String> nameOf(long uid) {
    try (Memory entry = new Memory(ENTRY_BYTES);
        Memory text = new Memory(TEXT_BYTES)) {
      long[] found = {0};
      return getpwuid_r((int) uid, entry, text, TEXT_BYTES, found) == 0 && found[0] != 0
          ? Optional.of(entry.getPointer(0).getString(0, "UTF-8"))
          : Optional.empty();
    }
  }
}

package org.stepfence.proctrack.kernel;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.nio.file.Path;
import java.util.function.Consumer;

/** A reader of {@code /dev/kmsg}, from its oldest record on. */
final class KernelLog {
  private final int fd = Libc.openToRead(Path.of("/dev/kmsg"));
  private final byte[] buffer = new byte[8192];

  void drain(Consumer<String> records) {
    while (true) {
      long length = Libc.read(fd, buffer, buffer.length);
      if (length > 0) {
        records.accept(new String(buffer, 0, (int) length, ISO_8859_1));
      } else if (length == 0 || (Libc.errno() != Libc.EPIPE && Libc.errno() != Libc.EINTR)) {
        return; // EPIPE only says that old records were overwritten.
      }
    }
  }
}

package org.stepfence.cli;

import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import jnr.constants.platform.Errno;
import jnr.posix.POSIX;

/** Standard output, which tells a reader that has gone from any other failure. */
final class StandardOutput extends FileOutputStream {
  /** The write gave {@code EPIPE}. */
  static final class ReaderGone extends IOException {
    private static final long serialVersionUID = 1;
  }

  StandardOutput() {
    super(FileDescriptor.out);
  }

  @Override
  public void write(byte[] bytes, int from, int length) throws IOException {
    try {
      super.write(bytes, from, length);
    } catch (IOException e) {
      // Java hides errno, so libc is asked with one more byte. The output is cut short anyway.
      POSIX libc = PosixAccounts.posix();
      boolean isGone =
          libc.write(1, new byte[] {'\n'}, 1) < 0 && libc.errno() == Errno.EPIPE.intValue();
      throw isGone ? new ReaderGone() : e;
    }
  }
}

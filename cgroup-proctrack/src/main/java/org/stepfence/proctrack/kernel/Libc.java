package org.stepfence.proctrack.kernel;

import com.sun.jna.Native;
import java.nio.file.Path;

/** Linux-only calls, through JNA. Loading it is slow, so nothing on a step's way to launch may. */
final class Libc {
  static final int O_RDONLY = 0;
  static final int O_NONBLOCK = 0x800;
  static final int O_CLOEXEC = 0x80000;
  static final int SEEK_SET = 0;
  static final int EINTR = 4;
  static final int ESRCH = 3;
  static final int EPIPE = 32;

  static {
    Native.register(Libc.class, Jna.process());
  }

  private Libc() {}

  static native int open(String path, int flags);

  static native int close(int fd);

  static native long read(int fd, byte[] buffer, long count);

  static native long write(int fd, byte[] buffer, long count);

  static native long lseek(int fd, long offset, int whence);

  static native int eventfd(int initial, int flags);

  static native int poll(byte[] pollfds, long count, int timeoutMillis);

  static native int kill(int pid, int signal);

  static native long syscall(long number, long a, long b, long c, long d);

  static native String strerror(int errno);

  static int errno() {
    return Native.getLastError();
  }

  static KernelException failure(String action) {
    return new KernelException(action, strerror(errno()));
  }

  static int openToRead(Path file) {
    int fd = open(file.toString(), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0) {
      throw failure("open " + file);
    }
    return fd;
  }
}

package org.stepfence.proctrack.kernel;

import com.sun.jna.Native;
import com.sun.jna.Platform;
import com.sun.jna.Pointer;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** libc's calls for sockets. Only the node service loads them. */
final class Sockets {
  static final short AF_UNIX = 1;
  static final int SOCK_STREAM = 1;
  static final int SOL_SOCKET = 1;
  static final int SHUT_RDWR = 2;
  static final int MSG_NOSIGNAL = 0x4000;
  static final int SO_PEERCRED;

  static {
    Native.register(Sockets.class, Jna.process());
    SO_PEERCRED = Platform.isPPC() ? 21 : 17;
  }

  private Sockets() {}

  static native int socket(int domain, int type, int protocol);

  static native int bind(int fd, byte[] address, int length);

  static native int listen(int fd, int backlog);

  static native int accept4(int fd, @Nullable Pointer address, @Nullable Pointer length, int flags);

  static native int getsockopt(int fd, int level, int name, int[] value, int[] length);

  static native long send(int fd, byte[] bytes, long count, int flags);

  static native int shutdown(int fd, int how);

  static IOException failure() {
    int errno = Native.getLastError();
    return new IOException(Libc.strerror(errno));
  }

  static IOException failureAndClose(int fd) {
    IOException failure = failure();
    Libc.close(fd);
    return failure;
  }
}

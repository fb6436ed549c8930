package org.stepfence.proctrack.kernel;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.jna.Native;
import com.sun.jna.Platform;
import com.sun.jna.Pointer;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.jspecify.annotations.Nullable;

/** libc's calls for sockets. Only the node service loads them. */
final class Sockets {
  static final short AF_UNIX = 1;
  static final int SOCK_STREAM = 1;
  static final int SOCK_DGRAM = 2;
  static final int SOL_SOCKET = 1;
  static final int SHUT_RDWR = 2;
  static final int MSG_NOSIGNAL = 0x4000;
  static final int SO_PEERCRED;

  private static final int LONGEST_PATH = 107;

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

  static native long sendto(int fd, byte[] bytes, long count, int flags, byte[] to, int toLength);

  static native int shutdown(int fd, int how);

  /** A {@code struct sockaddr_un}. The name is a path, or starts with a NUL if it is abstract. */
  static byte[] address(String name) throws IOException {
    byte[] bytes = name.getBytes(UTF_8);
    if (bytes.length > LONGEST_PATH) {
      throw new IOException("the path has more than " + LONGEST_PATH + " bytes");
    }
    return ByteBuffer.allocate(Short.BYTES + bytes.length)
        .order(ByteOrder.nativeOrder())
        .putShort(AF_UNIX)
        .put(bytes)
        .array();
  }

  static int open(int type) throws IOException {
    int fd = socket(AF_UNIX, type | Libc.O_CLOEXEC, 0);
    if (fd < 0) {
      throw failure();
    }
    return fd;
  }

  static IOException failure() {
    return new IOException(Libc.strerror(Libc.errno()));
  }

  static IOException failureAndClose(int fd) {
    IOException failure = failure();
    Libc.close(fd);
    return failure;
  }
}

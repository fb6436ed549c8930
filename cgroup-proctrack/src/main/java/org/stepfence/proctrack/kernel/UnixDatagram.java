package org.stepfence.proctrack.kernel;

import java.io.IOException;

/** Datagrams to a Unix socket, which Java's own channels cannot send. */
public final class UnixDatagram {
  private UnixDatagram() {}

  /** The name is a path, or starts with a NUL if it is abstract. */
  public static void send(String name, byte[] message) throws IOException {
    byte[] address = Sockets.address(name);
    int fd = Sockets.open(Sockets.SOCK_DGRAM);
    if (Sockets.sendto(fd, message, message.length, 0, address, address.length) < 0) {
      throw Sockets.failureAndClose(fd);
    }
    Libc.close(fd);
  }
}

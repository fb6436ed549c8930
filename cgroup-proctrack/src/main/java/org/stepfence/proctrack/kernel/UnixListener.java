package org.stepfence.proctrack.kernel;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;

/**
 * A Unix socket whose connections know their peer's uid. Java's own give only a user's name, which
 * can stand for two uids, and hide the descriptor that {@code SO_PEERCRED} needs.
 */
public final class UnixListener implements Closeable {
  private static final int BACKLOG = 50;

  private final int fd;
  private boolean closed;

  private UnixListener(int fd) {
    this.fd = fd;
  }

  public static UnixListener bind(Path path) throws IOException {
    byte[] address = Sockets.address(path.toString());
    int fd = Sockets.open(Sockets.SOCK_STREAM);
    if (Sockets.bind(fd, address, address.length) < 0 || Sockets.listen(fd, BACKLOG) < 0) {
      throw Sockets.failureAndClose(fd);
    }
    return new UnixListener(fd);
  }

  /** For one thread, which calls it until it is empty: the socket has then been closed. */
  public Optional<UnixConnection> accept() throws IOException {
    int client;
    do {
      client = Sockets.accept4(fd, null, null, Libc.O_CLOEXEC);
    } while (client < 0 && Libc.errno() == Libc.EINTR);
    if (client >= 0) {
      return Optional.of(UnixConnection.of(client));
    }
    IOException failure = Sockets.failure();
    synchronized (this) {
      if (!closed) {
        throw failure;
      }
      Libc.close(fd);
      return Optional.empty();
    }
  }

  /** Leaves the descriptor to the thread that accepts, lest it go on with a reused number. */
  @Override
  public synchronized void close() {
    if (!closed) {
      closed = true;
      Sockets.shutdown(fd, Sockets.SHUT_RDWR);
    }
  }
}

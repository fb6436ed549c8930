package org.stepfence.proctrack.kernel;

import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Arrays;

/** One connection to a {@link UnixListener}. One thread uses it, and any may cut it off. */
public final class UnixConnection implements Closeable {
  private final int fd;
  private final long peerUid;
  private boolean closed;

  private UnixConnection(int fd, long peerUid) {
    this.fd = fd;
    this.peerUid = peerUid;
  }

  static UnixConnection of(int fd) throws IOException {
    int[] pidUidGid = new int[3];
    int[] length = {pidUidGid.length * Integer.BYTES};
    if (Sockets.getsockopt(fd, Sockets.SOL_SOCKET, Sockets.SO_PEERCRED, pidUidGid, length) < 0) {
      throw Sockets.failureAndClose(fd);
    }
    return new UnixConnection(fd, Integer.toUnsignedLong(pidUidGid[1]));
  }

  /** The effective uid with which the peer connected. */
  public long peerUid() {
    return peerUid;
  }

  /** Waits for this many bytes, or for the peer to end its side. */
  public byte[] read(int most) throws IOException {
    byte[] all = new byte[most];
    byte[] piece = new byte[most];
    int length = 0;
    while (length < most) {
      int count = (int) Libc.read(fd, piece, most - length);
      if (count > 0) {
        System.arraycopy(piece, 0, all, length, count);
        length += count;
      } else if (count == 0) {
        break;
      } else if (Libc.errno() != Libc.EINTR) {
        throw Sockets.failure();
      }
    }
    return Arrays.copyOf(all, length);
  }

  /** Unbuffered. Closing it leaves the connection open. */
  public OutputStream output() {
    return new OutputStream() {
      @Override
      public void write(int one) throws IOException {
        write(new byte[] {(byte) one}, 0, 1);
      }

      @Override
      public void write(byte[] bytes, int from, int length) throws IOException {
        for (int sent = 0; sent < length; ) {
          byte[] rest = Arrays.copyOfRange(bytes, from + sent, from + length);
          int count = (int) Sockets.send(fd, rest, rest.length, Sockets.MSG_NOSIGNAL);
          if (count >= 0) {
            sent += count;
          } else if (Libc.errno() != Libc.EINTR) {
            throw Sockets.failure();
          }
        }
      }
    };
  }

  /** Ends a read or write that waits for the peer, and fails all later writes. */
  public synchronized void cutOff() {
    if (!closed) {
      Sockets.shutdown(fd, Sockets.SHUT_RDWR);
    }
  }

  @Override
  public synchronized void close() {
    if (!closed) {
      closed = true;
      Libc.close(fd);
    }
  }
}

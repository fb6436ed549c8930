package org.stepfence.proctrack.kernel;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.jna.Native;
import com.sun.jna.Platform;
import com.sun.jna.Pointer;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Optional;
import java.util.Set;
import java.util.function.LongSupplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A Unix socket through libc. Java's own cannot send datagrams, and name a peer only by its user's
 * name, which can stand for two uids. One thread uses it, and any may cut it off.
 */
public final class UnixSocket extends OutputStream {
  static final int SOCK_DGRAM = 2;

  private static final short AF_UNIX = 1;
  private static final int SOCK_STREAM = 1;
  private static final int SO_PEERGROUPS = 59;
  private static final int NGROUPS_MAX = 65_536;
  private static final int SOL_SOCKET = 1;
  private static final int SHUT_RDWR = 2;
  private static final int MSG_NOSIGNAL = 0x4000;
  private static final int LONGEST_PATH = 107;
  private static final int BACKLOG = 50;

  static {
    Native.register(UnixSocket.class, Jna.process());
  }

  private final int fd;
  private boolean closed;
  private volatile boolean isCutOff;

  private UnixSocket(int fd) {
    this.fd = fd;
  }

  private static native int socket(int domain, int type, int protocol);

  private static native int bind(int fd, byte[] address, int length);

  private static native int listen(int fd, int backlog);

  private static native int accept4(
      int fd, @Nullable Pointer peer, @Nullable Pointer length, int flags);

  private static native int getsockopt(int fd, int level, int name, int[] value, int[] length);

  private static native long sendto(
      int fd, byte[] bytes, long count, int flags, byte @Nullable [] to, int toLength);

  private static native int shutdown(int fd, int how);

  /** Sends a datagram. The name is a path, or starts with a NUL if it is abstract. */
  public static void send(String name, byte[] message) throws IOException {
    byte[] to = address(name);
    try (UnixSocket socket = open(SOCK_DGRAM)) {
      call(() -> sendto(socket.fd, message, message.length, 0, to, to.length));
    }
  }

  public static UnixSocket listeningOn(Path path) throws IOException {
    UnixSocket socket = bound(SOCK_STREAM, path.toString());
    call(() -> listen(socket.fd, BACKLOG));
    return socket;
  }

  static UnixSocket bound(int type, String name) throws IOException {
    byte[] address = address(name);
    UnixSocket socket = open(type);
    try {
      call(() -> bind(socket.fd, address, address.length));
      return socket;
    } catch (IOException e) {
      socket.close();
      throw e;
    }
  }

  private static UnixSocket open(int type) throws IOException {
    return new UnixSocket(call(() -> socket(AF_UNIX, type | Libc.O_CLOEXEC, 0)));
  }

  /** A {@code struct sockaddr_un}. */
  private static byte[] address(String name) throws IOException {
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

  private static int call(LongSupplier function) throws IOException {
    long result;
    while ((result = function.getAsLong()) < 0) {
      if (Libc.errno() != Libc.EINTR) {
        throw new IOException(Libc.strerror(Libc.errno()));
      }
    }
    return (int) result;
  }

  /** Empty once it has been cut off. */
  public Optional<UnixSocket> accept() throws IOException {
    try {
      return Optional.of(new UnixSocket(call(() -> accept4(fd, null, null, Libc.O_CLOEXEC))));
    } catch (IOException e) {
      if (isCutOff) {
        return Optional.empty();
      }
      throw e;
    }
  }

  /** The effective uid with which the peer connected. */
  public long peerUid() throws IOException {
    return Integer.toUnsignedLong(peer()[1]);
  }

  /** The effective and the supplementary gids with which the peer connected. */
  public Set<Long> peerGids() throws IOException {
    int[] gids = new int[NGROUPS_MAX];
    int[] bytes = {gids.length * Integer.BYTES};
    call(() -> getsockopt(fd, SOL_SOCKET, SO_PEERGROUPS, gids, bytes));
    return IntStream.concat(
            IntStream.of(peer()[2]), Arrays.stream(gids, 0, bytes[0] / Integer.BYTES))
        .mapToObj(Integer::toUnsignedLong)
        .collect(Collectors.toSet());
  }

  private int[] peer() throws IOException {
    int peercred = Platform.isPPC() ? 21 : 17;
    int[] pidUidGid = new int[3];
    call(() -> getsockopt(fd, SOL_SOCKET, peercred, pidUidGid, new int[] {3 * Integer.BYTES}));
    return pidUidGid;
  }

  /** Waits for this many bytes, or for the peer to end its side. */
  public byte[] read(int most) throws IOException {
    ByteArrayOutputStream all = new ByteArrayOutputStream();
    byte[] piece = new byte[most];
    for (int count; (count = call(() -> Libc.read(fd, piece, most - all.size()))) > 0; ) {
      all.write(piece, 0, count);
    }
    return all.toByteArray();
  }

  @Override
  public void write(int one) throws IOException {
    write(new byte[] {(byte) one}, 0, 1);
  }

  @Override
  public void write(byte[] bytes, int from, int length) throws IOException {
    for (int sent = 0; sent < length; ) {
      byte[] rest = Arrays.copyOfRange(bytes, from + sent, from + length);
      sent += call(() -> sendto(fd, rest, rest.length, MSG_NOSIGNAL, null, 0));
    }
  }

  /**
   * Ends every wait for a peer, and fails all later writes. The thread that uses it still closes
   * it.
   */
  public synchronized void cutOff() {
    isCutOff = true;
    if (!closed) {
      shutdown(fd, SHUT_RDWR);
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

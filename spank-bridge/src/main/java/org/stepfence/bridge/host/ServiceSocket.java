package org.stepfence.bridge.host;

import java.io.Closeable;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.FileChannel;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.nio.file.attribute.UserPrincipal;
import java.time.Duration;
import java.util.Set;
import jdk.net.ExtendedSocketOptions;
import org.slf4j.event.Level;
import org.stepfence.bridge.log.Logs;
import org.stepfence.spi.Text;

/** The node service's socket, which only its own user may use. */
final class ServiceSocket implements Closeable {
  private static final int BACKLOG = 4096;

  /** Shims make this file when they lose the service, and wait for it while the file is new. */
  private static final String OUTAGE = "service.lost";

  private static final Duration RECENT = Duration.ofMinutes(1);

  final ServerSocketChannel channel = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
  private final Path path;
  private final UserPrincipal owner;

  /** Only for the holder of the {@link #lock}. */
  ServiceSocket(Path path) throws IOException {
    this.path = path;
    Files.deleteIfExists(path);
    channel.bind(UnixDomainSocketAddress.of(path), BACKLOG).configureBlocking(false);
    Files.setPosixFilePermissions(path, PosixFilePermissions.fromString("rw-------"));
    Files.deleteIfExists(path.resolveSibling(OUTAGE));
    owner = Files.getOwner(path);
  }

  /** The lock dies with its holder, so whoever gets it knows that a socket there is stale. */
  static FileChannel lock(Path folder) throws IOException {
    Set<PosixFilePermission> ownerOnly = PosixFilePermissions.fromString("rwx------");
    Files.createDirectories(folder, PosixFilePermissions.asFileAttribute(ownerOnly));
    Files.setPosixFilePermissions(folder, ownerOnly);
    FileChannel lock =
        FileChannel.open(
            folder.resolve("service.lock"),
            Set.of(StandardOpenOption.CREATE, StandardOpenOption.WRITE),
            PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")));
    if (lock.tryLock() == null) {
      lock.close();
      throw new IOException("another 'stepfence serve' is running; stop that one first");
    }
    return lock;
  }

  /** Whether steps have lost a service at this socket lately. */
  static boolean isAwaited(Path path) {
    long lost = path.resolveSibling(OUTAGE).toFile().lastModified();
    return System.currentTimeMillis() - lost < RECENT.toMillis();
  }

  /** Makes new launches wait from now on, and not only once a running step has lost us. */
  void announceOutage() throws IOException {
    Files.write(path.resolveSibling(OUTAGE), new byte[0]);
  }

  /** Whether the connection is our own user's. */
  boolean admits(SocketChannel accepted) throws IOException {
    UserPrincipal peer = accepted.getOption(ExtendedSocketOptions.SO_PEERCRED).user();
    if (!peer.equals(owner)) {
      String text = "refused a connection from user " + peer.getName();
      Logs.CONSOLE.log(Level.WARN, Text.printable(text + "; chmod 700 " + path.getParent()));
    }
    return peer.equals(owner);
  }

  @Override
  public void close() throws IOException {
    if (channel.isOpen()) {
      channel.close();
      Files.deleteIfExists(path);
    }
  }
}

package org.stepfence.bridge.host;

import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.slf4j.event.Level;
import org.stepfence.bridge.config.ConfigSource;
import org.stepfence.bridge.loading.Site;
import org.stepfence.bridge.loading.SiteLoader;
import org.stepfence.bridge.log.Logs;
import org.stepfence.bridge.wire.Malformed;
import org.stepfence.spi.ConfigException;
import org.stepfence.spi.Text;

/** One thread that reads every shim's socket, so that an idle step costs no thread. */
final class Server implements Closeable {
  private static final long HEARTBEAT_MILLIS = 5000;
  private static final long POLL_MILLIS = 20;
  private static final long TIME_TO_FINISH = TimeUnit.SECONDS.toNanos(5);

  private final ServedSites sites;
  private final Optional<Path> defaultFile;
  private final ServiceSocket socket;
  private final Selector selector = Selector.open();
  private final byte[] scratch = new byte[1 << 16];
  private final LargeMessages largeMessages = new LargeMessages();
  private final Set<Session> sessions = new HashSet<>();
  private volatile boolean stopping;

  /** {@code defaultFile} is the config of every shim that names none. */
  Server(Path path, SiteLoader loader, Optional<Path> defaultFile) throws IOException {
    this.sites = new ServedSites(loader, Logs.CONSOLE);
    this.defaultFile = defaultFile;
    this.socket = new ServiceSocket(path);
    socket.channel.register(selector, SelectionKey.OP_ACCEPT);
  }

  /**
   * Serves until {@link #stop}, lets the launches that are under way finish, and unloads the
   * plugins.
   */
  void run(Runnable heartbeat) throws IOException {
    long lastBeat = System.nanoTime();
    while (!stopping) {
      serve(HEARTBEAT_MILLIS);
      if (System.nanoTime() - lastBeat >= TimeUnit.MILLISECONDS.toNanos(HEARTBEAT_MILLIS)) {
        heartbeat.run();
        lastBeat = System.nanoTime();
      }
    }
    if (!sessions.isEmpty()) {
      socket.announceOutage();
    }
    socket.close();
    long giveUp = System.nanoTime() + TIME_TO_FINISH;
    while (!sessions.stream().allMatch(Session::isAtRest) && System.nanoTime() - giveUp < 0) {
      serve(POLL_MILLIS);
    }
    sites.stop();
  }

  /** From any thread. */
  void stop() {
    stopping = true;
    selector.wakeup();
  }

  private void serve(long waitMillis) throws IOException {
    selector.select(waitMillis);
    for (SelectionKey key : selector.selectedKeys()) {
      if (key.attachment() instanceof Connection connection) {
        connection.read(key);
      } else if (key.isValid()) {
        accept();
      }
    }
    selector.selectedKeys().clear();
  }

  private void accept() {
    try {
      SocketChannel channel = socket.channel.accept();
      if (channel != null && socket.admits(channel)) {
        Connection connection = new Connection(channel);
        channel.configureBlocking(false).register(selector, SelectionKey.OP_READ, connection);
        sessions.add(connection.session);
        connection.session.greet();
      } else if (channel != null) {
        channel.close();
      }
    } catch (IOException e) {
      // Out of descriptors, most likely. The running steps go on, and that shim embeds.
      Logs.CONSOLE.log(Level.ERROR, Text.printable("cannot accept a shim: " + e.getMessage()));
      LockSupport.parkNanos(TimeUnit.SECONDS.toNanos(1));
    }
  }

  @Override
  public void close() throws IOException {
    socket.close();
    for (SelectionKey key : selector.keys()) {
      key.channel().close();
    }
    selector.close();
  }

  /** A shim's socket. It never blocks, so that no interrupt can close it. */
  private final class Connection implements Host {
    private static final long LONGEST_STALL = TimeUnit.SECONDS.toNanos(10);
    private static final long PAUSE = TimeUnit.MILLISECONDS.toNanos(1);

    /** NIO keeps a native buffer of the largest write for each thread. */
    private static final int LARGEST_WRITE = 1 << 16;

    final Session session = new Session(this);
    private final SocketChannel channel;

    Connection(SocketChannel channel) {
      this.channel = channel;
    }

    /** On the selector's thread, which alone closes the channel. */
    void read(SelectionKey key) throws IOException {
      try {
        int count = channel.read(ByteBuffer.wrap(scratch));
        if (count >= 0) {
          session.feed(scratch, count);
          largeMessages.expect(key, session.frames.unfinishedLength());
          return;
        }
      } catch (Malformed e) {
        Logs.CONSOLE.log(Level.WARN, Text.printable("dropped a shim: " + e.getMessage()));
      } catch (IOException e) {
        session.log().log(Level.DEBUG, "the shim went away");
      }
      largeMessages.expect(key, 0);
      sessions.remove(session);
      channel.close();
      session.closed();
    }

    @Override
    public boolean isService() {
      return true;
    }

    @Override
    public Site load(ConfigSource source, boolean client) throws ConfigException {
      return sites.take(
          source.file().isPresent() ? source : new ConfigSource(defaultFile, source.rules()));
    }

    @Override
    public void release(Site site) {
      sites.release(site);
    }

    @Override
    public synchronized void send(byte[] frame) {
      long giveUp = System.nanoTime() + LONGEST_STALL;
      try {
        for (int at = 0; at < frame.length; ) {
          int written =
              channel.write(ByteBuffer.wrap(frame, at, Math.min(frame.length - at, LARGEST_WRITE)));
          at += written;
          if (written == 0 && System.nanoTime() - giveUp > 0) {
            throw new IOException("the shim does not read");
          } else if (written == 0) {
            LockSupport.parkNanos(PAUSE);
          }
        }
      } catch (IOException e) {
        close();
      }
    }

    @Override
    public void close() {
      try {
        channel.shutdownInput().shutdownOutput();
      } catch (IOException e) {
        // It is closed already.
      }
    }
  }
}

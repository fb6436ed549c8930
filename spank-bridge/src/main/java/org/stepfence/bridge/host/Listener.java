package org.stepfence.bridge.host;

import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.slf4j.event.Level;
import org.stepfence.bridge.log.Logs;
import org.stepfence.spi.Text;

/** One thread that reads every shim's socket, so that an idle step costs no thread. */
final class Listener implements Closeable {
  private static final long HEARTBEAT_MILLIS = 5000;
  private static final long POLL_MILLIS = 20;
  private static final long TIME_TO_FINISH = TimeUnit.SECONDS.toNanos(5);

  private final Host host;
  private final ServiceSocket socket;
  private final Selector selector = Selector.open();
  private final byte[] scratch = new byte[1 << 16];
  private volatile boolean stopping;

  Listener(Host host, Path path) throws IOException {
    this.host = host;
    this.socket = ServiceSocket.bind(path);
    socket.channel.register(selector, SelectionKey.OP_ACCEPT);
  }

  /** Serves until {@link #stop}, and then lets the launches that are under way finish. */
  void run(Runnable heartbeat) throws IOException {
    long lastBeat = System.nanoTime();
    while (!stopping) {
      serve(HEARTBEAT_MILLIS);
      if (System.nanoTime() - lastBeat >= TimeUnit.MILLISECONDS.toNanos(HEARTBEAT_MILLIS)) {
        heartbeat.run();
        lastBeat = System.nanoTime();
      }
    }
    socket.close();
    long giveUp = System.nanoTime() + TIME_TO_FINISH;
    while (!isAtRest() && System.nanoTime() - giveUp < 0) {
      serve(POLL_MILLIS);
    }
  }

  /** From any thread. */
  void stop() {
    stopping = true;
    selector.wakeup();
  }

  private boolean isAtRest() {
    for (SelectionKey key : selector.keys()) {
      if (key.isValid() && key.attachment() instanceof Connection c && !c.session.isAtRest()) {
        return false;
      }
    }
    return true;
  }

  private void serve(long waitMillis) throws IOException {
    selector.select(waitMillis);
    for (SelectionKey key : selector.selectedKeys()) {
      if (key.attachment() instanceof Connection connection) {
        connection.read(key, scratch);
      } else if (key.isValid()) {
        accept();
      }
    }
    selector.selectedKeys().clear();
  }

  private void accept() {
    try {
      Optional<SocketChannel> channel = socket.accept();
      if (channel.isPresent()) {
        Connection connection = new Connection(host, channel.get());
        channel.get().register(selector, SelectionKey.OP_READ, connection);
        connection.session.greet();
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
}

package org.stepfence.proctrack.relay;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.stepfence.proctrack.kernel.Log;
import org.stepfence.proctrack.kernel.Threads;

/**
 * The Unix sockets on which this JVM's steps take what slurmd forwards from other nodes. They lie
 * in root's folder, and slurmd connects as the sender, so no user can reach them.
 */
final class ForwardSockets {
  private static final Log LOG = new Log(ForwardSockets.class);

  /** slurmd writes the sender's uid and the length before the data. */
  private static final int HEADER_BYTES = 8;

  private static final int LARGEST_MESSAGE = 1 << 16;
  private static final int BACKLOG = 4096;
  private static final int MOST_DRAINED = 3 * BACKLOG;

  /** One step's socket. */
  final class Socket {
    private final Path path;
    private final Consumer<String> receiver;
    private @Nullable ServerSocketChannel channel;

    private Socket(Path path, Consumer<String> receiver) {
      this.path = path;
      this.receiver = receiver;
    }

    /** From now on, senders are refused and act for themselves. */
    void close() {
      change(
          selector -> {
            if (channel != null) {
              channel.close();
            }
          });
    }

    /** Waits until the messages that slurmd has written so far have been received. */
    void drain(Duration atMost) {
      AtomicBoolean drained = new AtomicBoolean();
      change(
          selector -> {
            for (int round = 0;
                round < MOST_DRAINED && selector.selectNow(ForwardSockets::serve) > 0;
                round++) {}
            drained.set(true);
          });
      Threads.until(atMost, drained::get);
    }

    /** As {@link #close}, when no other JVM will take the step over. */
    void remove() {
      close();
      path.toFile().delete();
    }
  }

  private record Message(Socket socket, ByteBuffer bytes) {}

  private interface Change {
    void make(Selector selector) throws IOException;
  }

  static final ForwardSockets OF_THIS_JVM = new ForwardSockets();

  private final Queue<Change> changes = new ConcurrentLinkedQueue<>();
  private volatile @Nullable Selector waiting;
  private boolean started;

  /** Returns at once: the socket is made on another thread, so that no launch waits for it. */
  Socket open(Path path, Consumer<String> receiver) {
    Socket socket = new Socket(path, receiver);
    change(
        selector -> {
          Files.deleteIfExists(path);
          ServerSocketChannel channel = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
          socket.channel = channel;
          channel.bind(UnixDomainSocketAddress.of(path), BACKLOG).configureBlocking(false);
          channel.register(selector, SelectionKey.OP_ACCEPT, socket);
        });
    return socket;
  }

  private synchronized void change(Change change) {
    changes.add(change);
    Selector selector = waiting;
    if (selector != null) {
      selector.wakeup();
    } else if (!started) {
      started = true;
      Threads.start("stepfence-forwarded", this::run);
    }
  }

  private void run() {
    try (Selector selector = Selector.open()) {
      waiting = selector;
      while (!Thread.currentThread().isInterrupted()) {
        for (Change change; (change = changes.poll()) != null; ) {
          try {
            change.make(selector);
          } catch (IOException e) {
            LOG.debug("a step has no socket, so other nodes will call the controller", e);
          }
        }
        selector.select(ForwardSockets::serve);
      }
    } catch (IOException e) {
      LOG.warn("cannot listen to other nodes, which will call the controller: {}", e.toString());
    }
  }

  private static void serve(SelectionKey key) {
    try {
      if (key.attachment() instanceof Message message) {
        read((SocketChannel) key.channel(), message);
        return;
      }
      SocketChannel sender = ((ServerSocketChannel) key.channel()).accept();
      if (sender != null) {
        Message message =
            new Message((Socket) key.attachment(), ByteBuffer.allocate(LARGEST_MESSAGE));
        sender.configureBlocking(false).register(key.selector(), SelectionKey.OP_READ, message);
      }
    } catch (IOException | RuntimeException e) {
      LOG.warn("lost a message from another node: {}", e.toString());
    }
  }

  private static void read(SocketChannel sender, Message message) throws IOException {
    ByteBuffer bytes = message.bytes();
    boolean more = false;
    try {
      more = sender.read(bytes) >= 0 && bytes.hasRemaining();
    } finally {
      if (!more) {
        sender.close();
      }
    }
    int length = bytes.position() - HEADER_BYTES;
    if (!more && length >= 0 && bytes.getInt(Integer.BYTES) == length) {
      String text = UTF_8.decode(bytes.flip().position(HEADER_BYTES)).toString();
      message.socket().receiver.accept(text);
    }
  }
}

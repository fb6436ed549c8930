package org.stepfence.bridge.host;

import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.time.Duration;
import org.stepfence.bridge.wire.Decoder;
import org.stepfence.bridge.wire.Frames;
import org.stepfence.bridge.wire.Malformed;
import org.stepfence.bridge.wire.MessageType;

/** Hears the greeting that the node service gives each new connection. */
public final class ServiceGreeting {
  private ServiceGreeting() {}

  /** The version of the protocol that the service at this socket speaks. */
  public static long version(Path socket, Duration patience) throws IOException, Malformed {
    try (SocketChannel channel = SocketChannel.open(StandardProtocolFamily.UNIX);
        Selector selector = Selector.open()) {
      // A blocking connect would wait for ever on a stopped service whose backlog is full.
      channel.configureBlocking(false);
      channel.connect(UnixDomainSocketAddress.of(socket));
      Frames frames = new Frames();
      ByteBuffer bytes = ByteBuffer.allocate(64);
      channel.register(selector, SelectionKey.OP_READ);
      while (selector.select(key -> {}, patience.toMillis()) > 0
          && channel.read(bytes.clear()) > 0) {
        for (Decoder message : frames.feed(bytes.array(), bytes.position())) {
          if (message.type() == MessageType.HELLO) {
            return message.number();
          }
        }
      }
    }
    throw new IOException("no greeting");
  }
}

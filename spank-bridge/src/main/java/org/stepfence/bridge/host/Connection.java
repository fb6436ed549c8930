package org.stepfence.bridge.host;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.slf4j.event.Level;
import org.stepfence.bridge.log.Logs;
import org.stepfence.bridge.wire.Malformed;
import org.stepfence.spi.Text;

/** A shim's socket in the node service. It never blocks, so that no interrupt can close it. */
final class Connection implements Outlet {
  private static final long LONGEST_STALL = TimeUnit.SECONDS.toNanos(10);
  private static final long PAUSE = TimeUnit.MILLISECONDS.toNanos(1);

  /** NIO keeps a native buffer of the largest write for each thread. */
  private static final int LARGEST_WRITE = 1 << 16;

  final Session session;
  private final SocketChannel channel;

  Connection(Host host, SocketChannel channel) {
    this.channel = channel;
    this.session = new Session(host, this);
  }

  /** On the selector's thread, which alone closes the channel. */
  void read(SelectionKey key, byte[] scratch) throws IOException {
    try {
      int count = channel.read(ByteBuffer.wrap(scratch));
      if (count >= 0) {
        session.feed(scratch, count);
        return;
      }
    } catch (Malformed e) {
      Logs.CONSOLE.log(Level.WARN, Text.printable("dropped a shim: " + e.getMessage()));
    } catch (IOException e) {
      session.log().log(Level.DEBUG, "the shim went away");
    }
    key.cancel();
    channel.close();
    session.closed();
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

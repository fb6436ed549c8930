package org.stepfence.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.jna.LastErrorException;
import com.sun.jna.Library;
import com.sun.jna.Native;
import com.sun.jna.NativeLong;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.jspecify.annotations.Nullable;
import org.slf4j.event.Level;
import org.stepfence.bridge.host.NodeService;
import org.stepfence.bridge.log.Logs;
import org.stepfence.proctrack.kernel.Jna;

/** sd_notify(3), which needs a datagram socket that Java lacks. Without systemd it does nothing. */
final class Systemd implements NodeService.ServiceManager {
  private static final short AF_UNIX = 1;
  private static final int SOCK_DGRAM = 2;

  /** The calls of libc that are needed. */
  public interface Sockets extends Library {
    int socket(int domain, int type, int protocol) throws LastErrorException;

    NativeLong sendto(
        int socket, byte[] message, NativeLong length, int flags, byte[] address, int addressLength)
        throws LastErrorException;

    int close(int socket);
  }

  private final String socketName;
  private @Nullable Sockets libc;

  /** The name is a path, or starts with {@code @} for an abstract one. Empty means no systemd. */
  Systemd(String socketName) {
    this.socketName = socketName;
  }

  static Systemd fromEnvironment() {
    return new Systemd(System.getenv().getOrDefault("NOTIFY_SOCKET", ""));
  }

  @Override
  public void ready() {
    send("READY=1");
  }

  @Override
  public void alive() {
    send("WATCHDOG=1");
  }

  private void send(String state) {
    if (socketName.isEmpty()) {
      return;
    }
    if (libc == null) {
      Jna.start();
      libc = Native.load(Sockets.class);
    }
    byte[] name = socketName.replaceFirst("^@", "\0").getBytes(UTF_8);
    ByteBuffer address = ByteBuffer.allocate(Short.BYTES + name.length);
    address.order(ByteOrder.nativeOrder()).putShort(AF_UNIX).put(name);
    byte[] message = state.getBytes(UTF_8);
    try {
      int socket = libc.socket(AF_UNIX, SOCK_DGRAM, 0);
      try {
        NativeLong length = new NativeLong(message.length);
        libc.sendto(socket, message, length, 0, address.array(), address.capacity());
      } finally {
        libc.close(socket);
      }
    } catch (LastErrorException e) {
      Logs.CONSOLE.log(Level.WARN, "cannot tell systemd " + state + ": " + e.getMessage());
    }
  }
}

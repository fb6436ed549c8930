package org.stepfence.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import org.slf4j.event.Level;
import org.stepfence.bridge.host.NodeService;
import org.stepfence.bridge.log.Logs;
import org.stepfence.proctrack.kernel.UnixSocket;

/** sd_notify(3). Without systemd it does nothing. */
final class Systemd implements NodeService.ServiceManager {
  private final String socketName;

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
    try {
      UnixSocket.send(socketName.replaceFirst("^@", "\0"), state.getBytes(UTF_8));
    } catch (IOException e) {
      Logs.CONSOLE.log(Level.WARN, "cannot tell systemd " + state + ": " + e.getMessage());
    }
  }
}

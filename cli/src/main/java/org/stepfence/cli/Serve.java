package org.stepfence.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.FileSystemException;
import org.jspecify.annotations.Nullable;
import org.slf4j.event.Level;
import org.stepfence.api.NodeFault;
import org.stepfence.bridge.host.NodeService;
import org.stepfence.bridge.log.Logs;
import org.stepfence.cli.warmup.WarmUp;
import org.stepfence.proctrack.kernel.UnixSocket;

/** {@code stepfence serve}. */
final class Serve extends Subcommand {
  Serve(Main main) {
    super(main, "Run the node service in the foreground: one warm JVM for all steps of this node.");
  }

  @Override
  void run() {
    serve(main);
  }

  static void serve(Main main) {
    try {
      NodeService.run(
          main.config().source(),
          main.configFile,
          WarmUp::compileLaunch,
          new Systemd(System.getenv("NOTIFY_SOCKET")));
    } catch (FileSystemException e) {
      throw Exit.FAILED.because("cannot serve: " + e + "; run it as root, with /run writable");
    } catch (IOException | NodeFault e) {
      throw Exit.FAILED.because("cannot serve: " + e.getMessage());
    }
  }

  /**
   * sd_notify(3). Without systemd it does nothing.
   *
   * @param socketName a path, or with {@code @} an abstract name
   */
  private record Systemd(@Nullable String socketName) implements NodeService.ServiceManager {

    @Override
    public void ready() {
      send("READY=1");
    }

    @Override
    public void alive() {
      send("WATCHDOG=1");
    }

    private void send(String state) {
      if (socketName == null || socketName.isEmpty()) {
        return;
      }
      try {
        UnixSocket.send(socketName.replaceFirst("^@", "\0"), state.getBytes(UTF_8));
      } catch (IOException e) {
        Logs.CONSOLE.log(Level.WARN, "cannot tell systemd " + state + ": " + e.getMessage());
      }
    }
  }
}

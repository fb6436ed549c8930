package org.stepfence.bridge.host;

import java.io.IOException;
import java.io.PrintStream;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.Optional;
import java.util.concurrent.Semaphore;
import java.util.function.Consumer;
import org.slf4j.event.Level;
import org.stepfence.api.Refusal;
import org.stepfence.bridge.config.ConfigSource;
import org.stepfence.bridge.loading.SiteLoader;
import org.stepfence.bridge.log.LoggedOutput;
import org.stepfence.bridge.log.Logs;
import org.stepfence.spi.BuiltIn;
import org.stepfence.spi.ConfigException;

/** One warm JVM for all steps of a node. */
public final class NodeService {
  private static final Path STATE = Path.of("/run/stepfence");
  static final Path SOCKET = STATE.resolve("service.sock");

  /** Whoever started the service, and wants to know that it lives. */
  public interface ServiceManager {
    /** The service takes steps. */
    void ready();

    /** Called every few seconds while it does, and its built-in plugin responds. */
    void alive();
  }

  private final BuiltIn builtIn;
  private final ServiceManager manager;
  private boolean wasResponsive = true;

  NodeService(BuiltIn builtIn, ServiceManager manager) {
    this.builtIn = builtIn;
    this.manager = manager;
  }

  /**
   * Serves until the JVM is asked to end.
   *
   * @param config is read at once, so that it is the last good one if it breaks later
   * @param defaultFile the config of every shim that names none
   * @param warmUp runs before the first step unless steps are waiting, and gets a folder that no
   *     other service uses
   * @throws IOException if the socket cannot be had
   */
  public static void run(
      ConfigSource config,
      Optional<Path> defaultFile,
      Consumer<Path> warmUp,
      ServiceManager manager)
      throws IOException {
    Logs.install(Logs.CONSOLE);
    PrintStream standardError = System.err;
    LoggedOutput.install();
    Semaphore finished = new Semaphore(0);
    try (FileChannel lock = ServiceSocket.lock(STATE)) {
      SiteLoader loader = SiteLoader.installed(SiteLoader.Mode.SERVICE);
      // First, so that running jobs' shared limits are held again as soon as can be.
      prepare(loader, config);
      if (!ServiceSocket.isAwaited(SOCKET)) {
        warmUp.accept(STATE);
      }
      System.gc();
      try (Server server = new Server(SOCKET, loader, defaultFile)) {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> stop(server, finished)));
        Logs.CONSOLE.log(Level.INFO, "ready on " + SOCKET);
        manager.ready();
        server.run(new NodeService(loader.builtIn(), manager)::feedWatchdog);
      }
    } finally {
      System.setErr(standardError);
      finished.release();
    }
  }

  private static void prepare(SiteLoader loader, ConfigSource config) {
    try {
      loader.load(config);
    } catch (ConfigException | Refusal e) {
      Logs.CONSOLE.log(Level.ERROR, "launches fail until the config is mended: " + e.getMessage());
    }
    loader.builtIn().serve();
  }

  /** On the thread that reads the sockets, so each ping vouches for that thread too. */
  void feedWatchdog() {
    boolean responsive = builtIn.isResponsive();
    if (responsive) {
      manager.alive();
    } else if (wasResponsive) {
      Logs.CONSOLE.log(
          Level.ERROR,
          "the threads that watch the jobs do not respond; if that lasts, systemd restarts the service");
    }
    wasResponsive = responsive;
  }

  private static void stop(Server server, Semaphore finished) {
    server.stop();
    finished.acquireUninterruptibly();
  }
}

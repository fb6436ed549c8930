package org.stepfence.bridge.host;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.PrintStream;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import org.slf4j.event.Level;
import org.stepfence.bridge.config.ConfigSource;
import org.stepfence.bridge.loading.Site;
import org.stepfence.bridge.loading.SiteLoader;
import org.stepfence.bridge.log.LoggedOutput;
import org.stepfence.bridge.log.Logs;
import org.stepfence.bridge.wire.Opening;
import org.stepfence.spi.ConfigException;

/** One warm JVM for all steps of a node. */
public final class NodeService implements Host {
  private static final Path STATE = Path.of("/run/stepfence");
  private static final int WARM_UP_STEPS = 30;

  /** Whoever started the service, and wants to know that it lives. */
  public interface Supervisor {
    /** The service takes steps. */
    void ready();

    /** Called every few seconds while it does. */
    void alive();
  }

  private final SiteLoader loader;
  private final Optional<Path> defaultFile;

  private NodeService(SiteLoader loader, Optional<Path> defaultFile) {
    this.loader = loader;
    this.defaultFile = defaultFile;
  }

  /**
   * Serves until the JVM is asked to end.
   *
   * @param config is read at once, so that it is the last good one if it breaks later
   * @param defaultFile the config of every shim that names none
   * @throws IOException if the socket cannot be had
   */
  public static void run(ConfigSource config, Optional<Path> defaultFile, Supervisor supervisor)
      throws IOException {
    Logs.install(Logs.CONSOLE);
    PrintStream logged = new PrintStream(new LoggedOutput(), false, UTF_8);
    System.setOut(logged);
    CountDownLatch finished = new CountDownLatch(1);
    try (FileChannel lock = ServiceSocket.lock(STATE)) {
      NodeService service =
          new NodeService(SiteLoader.installed(SiteLoader.Mode.SERVICE), defaultFile);
      service.prepare(config);
      Path path = STATE.resolve("service.sock");
      try (Listener listener = new Listener(service, path)) {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> stop(listener, finished)));
        Logs.CONSOLE.log(Level.INFO, "ready on " + path);
        supervisor.ready();
        listener.run(() -> service.feedWatchdog(supervisor));
      }
    } finally {
      finished.countDown();
    }
  }

  private void prepare(ConfigSource config) throws IOException {
    WarmUp.run(STATE, WARM_UP_STEPS);
    try {
      loader.load(config);
    } catch (ConfigException e) {
      Logs.CONSOLE.log(Level.ERROR, "launches fail until the config is mended: " + e.getMessage());
    }
    loader.builtIn().serve();
    System.gc();
  }

  private void feedWatchdog(Supervisor supervisor) {
    if (loader.builtIn().isResponsive()) {
      supervisor.alive();
    }
  }

  private static void stop(Listener listener, CountDownLatch finished) {
    listener.stop();
    try {
      finished.await();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  @Override
  public boolean isService() {
    return true;
  }

  @Override
  public Site load(Opening opening) throws ConfigException {
    ConfigSource source = ConfigSource.ofPlugstack(opening.arguments());
    return loader.load(
        source.file().isPresent() ? source : new ConfigSource(defaultFile, source.rules()));
  }
}

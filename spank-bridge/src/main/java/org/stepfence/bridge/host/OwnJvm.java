package org.stepfence.bridge.host;

import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.slf4j.event.Level;
import org.stepfence.bridge.config.ConfigSource;
import org.stepfence.bridge.dispatch.Call;
import org.stepfence.bridge.dispatch.Unloading;
import org.stepfence.bridge.loading.Site;
import org.stepfence.bridge.loading.SiteLoader;
import org.stepfence.bridge.loading.SitePlugin;
import org.stepfence.bridge.log.LogSink;
import org.stepfence.bridge.log.LoggedOutput;
import org.stepfence.bridge.log.Logs;
import org.stepfence.bridge.wire.Malformed;
import org.stepfence.spi.ConfigException;
import org.stepfence.spi.Text;

/**
 * The JVM that one shim starts for itself, in slurmstepd or as a process. Its standard input is the
 * socket, which plain file streams can use without the cost of starting NIO's channels.
 */
public final class OwnJvm implements Host, LogSink {
  private static final long SECONDS_TO_UNLOAD_ALONE = 10;

  private final FileOutputStream socket = new FileOutputStream(FileDescriptor.in);
  private final Session session = new Session(this);
  private volatile List<SitePlugin> plugins = List.of();
  private volatile boolean inClient;
  private volatile boolean shimIsGone;

  private OwnJvm() {}

  /** As a process. */
  public static void main(String[] arguments) {
    run();
  }

  /** Serves the shim until it closes the socket, and then ends the JVM. JNI calls this. */
  public static void run() {
    // slurmstepd waits meanwhile, so its CPU is free. No lambda, whose linking would come first.
    new Thread("stepfence-preload") {
      @Override
      public void run() {
        SiteLoader.preload();
      }
    }.start();
    OwnJvm jvm = new OwnJvm();
    Logs.install(jvm);
    System.setIn(InputStream.nullInputStream());
    LoggedOutput.install();
    jvm.serve(new FileInputStream(FileDescriptor.in));
    jvm.shimIsGone = true;
    // A client that fails early has no exit hook. A step's JVM must make way for the next at once.
    if (jvm.inClient) {
      jvm.beforeLastReply(Call.within(Duration.ofSeconds(SECONDS_TO_UNLOAD_ALONE), Map.of()));
    }
    jvm.close();
  }

  private void serve(InputStream in) {
    session.greet();
    byte[] bytes = new byte[8192];
    try {
      for (int count = in.read(bytes); count >= 0; count = in.read(bytes)) {
        session.feed(bytes, count);
      }
    } catch (Malformed e) {
      log(Level.ERROR, Text.printable("dropped a shim: " + e.getMessage()));
    } catch (IOException e) {
      log(Level.DEBUG, "the shim went away");
    }
  }

  @Override
  public boolean isService() {
    return false;
  }

  @Override
  public Site load(ConfigSource source, boolean client) throws ConfigException {
    Site site =
        SiteLoader.installed(client ? SiteLoader.Mode.CLIENT : SiteLoader.Mode.EMBEDDED)
            .load(source);
    plugins = site.plugins();
    inClient = client;
    return site;
  }

  @Override
  public void beforeLastReply(Call call) {
    if (!plugins.isEmpty()) {
      Unloading.unload(plugins, call, this);
    }
  }

  @Override
  public synchronized void send(byte[] frame) {
    try {
      if (!shimIsGone) {
        socket.write(frame);
      }
    } catch (IOException e) {
      close();
    }
  }

  /** In slurmstepd, the shim's exit hook for the JVM keeps the process alive. */
  @Override
  public void close() {
    Runtime.getRuntime().halt(0);
  }

  @Override
  public boolean debugs() {
    return session.log().debugs();
  }

  @Override
  public void log(Level level, String text) {
    session.log().log(level, text);
  }
}

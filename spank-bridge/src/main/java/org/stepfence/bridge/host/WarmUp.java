package org.stepfence.bridge.host;

import static org.stepfence.bridge.host.PlayedShim.TASKS;
import static org.stepfence.bridge.host.PlayedShim.hook;
import static org.stepfence.bridge.host.PlayedShim.opening;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.slf4j.event.Level;
import org.stepfence.bridge.config.ConfigSource;
import org.stepfence.bridge.config.Trust;
import org.stepfence.bridge.dispatch.Outcome;
import org.stepfence.bridge.loading.Declared;
import org.stepfence.bridge.loading.Site;
import org.stepfence.bridge.loading.SiteLoader;
import org.stepfence.bridge.log.Logs;
import org.stepfence.bridge.wire.Decoder;
import org.stepfence.bridge.wire.Encoder;
import org.stepfence.bridge.wire.Frames;
import org.stepfence.bridge.wire.Malformed;
import org.stepfence.bridge.wire.MessageType;
import org.stepfence.bridge.wire.Opening;
import org.stepfence.spi.BuiltIn;
import org.stepfence.spi.ConfigException;
import org.stepfence.spi.ConfigLine;

/** Plays steps in a scratch folder, to compile the launch path or to list its classes for CDS. */
public final class WarmUp implements Host, Outlet {
  private static final String RULES =
      "Node=node[1-2] JobMemoryCapPerNode=1G DefaultTaskMemory=100M\n";

  /** A job's first step and a later one take different paths. */
  private static final int LEAST_STEPS = 2;

  /** On a slow node, being ready matters more than being warm. */
  private static final long MOST_NANOS_PER_MODE = 2_000_000_000L;

  private final SiteLoader loader;
  private final BlockingQueue<byte[]> sent = new LinkedBlockingQueue<>();

  private WarmUp(SiteLoader loader) {
    this.loader = loader;
  }

  /** For make-cds, which names a scratch folder. */
  public static void main(String[] arguments) throws IOException, ClassNotFoundException {
    Logs.install(Logs.CONSOLE);
    run(Path.of(arguments[0]), LEAST_STEPS);
    InputStream.nullInputStream().close();
    for (String jar : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
      loadClasses(jar);
    }
  }

  /** A played step meets no kill and starts no watcher, which needs JNA. */
  private static void loadClasses(String jar) throws IOException, ClassNotFoundException {
    try (ZipFile zip = new ZipFile(jar)) {
      for (String name : zip.stream().map(ZipEntry::getName).toList()) {
        if (name.matches("(org/stepfence/(?!processor/).*|com/sun/jna/[^/]*)\\.class")) {
          String className = name.replace(".class", "").replace('/', '.');
          Class.forName(className, false, WarmUp.class.getClassLoader());
        }
      }
    }
  }

  static void run(Path parent, int steps) throws IOException {
    Path scratch = Files.createDirectories(parent.resolve(".warm-up"));
    try {
      Path config = Files.writeString(scratch.resolve("plugin.conf"), RULES);
      SiteLoader installed = SiteLoader.installed(SiteLoader.Mode.CHECK, Trust.ANYONE);
      Declared declared = installed.load(new ConfigSource(Optional.of(config), "")).builtInPlugin();
      for (String enforce : List.of("no", "yes")) {
        BuiltIn rehearsing = new Rehearsing(installed.builtIn(), scratch.resolve(enforce));
        WarmUp warmUp =
            new WarmUp(new SiteLoader(SiteLoader.Mode.CHECK, Trust.ANYONE, rehearsing, declared));
        long deadline = System.nanoTime() + MOST_NANOS_PER_MODE;
        for (int step = 0; step < steps; step++) {
          if (step >= LEAST_STEPS && System.nanoTime() - deadline > 0) {
            break;
          }
          warmUp.playStep(List.of("config=" + config, "Enforce=" + enforce));
        }
      }
    } catch (ConfigException | Malformed | InterruptedException e) {
      throw new IllegalStateException("the warm-up failed", e);
    } finally {
      try (Stream<Path> made = Files.walk(scratch)) {
        for (Path path : made.sorted(Comparator.reverseOrder()).toList()) {
          Files.delete(path);
        }
      }
    }
  }

  private void playStep(List<String> arguments) throws Malformed, InterruptedException {
    Session session = new Session(this, this);
    session.greet();
    feed(session, new Encoder().number(MessageType.PROTOCOL_VERSION).frame(MessageType.HELLO));
    feed(session, opening(arguments));
    long[] tasks = new long[3 * TASKS];
    Arrays.setAll(tasks, i -> i / 3);
    for (byte[] hook :
        List.of(hook("task_post_fork", tasks), hook("task_exit", 0, 0, 1), hook("exit"))) {
      feed(session, hook);
      awaitReply();
    }
    session.closed();
  }

  private void awaitReply() throws Malformed, InterruptedException {
    Decoder message;
    do {
      byte[] frame = sent.take();
      message = new Frames().feed(frame, frame.length).get(0);
    } while (message.type() != MessageType.REPLY);
    message.number();
    if (message.choice(Outcome.Verdict.values()) != Outcome.Verdict.OK) {
      Logs.CONSOLE.log(Level.WARN, "a step of the warm-up failed: " + message.text());
    }
  }

  private static void feed(Session session, byte[] frame) throws Malformed {
    session.feed(frame, frame.length);
  }

  @Override
  public boolean isService() {
    return false;
  }

  @Override
  public Site load(Opening opening) throws ConfigException {
    return loader.load(ConfigSource.ofPlugstack(opening.arguments()));
  }

  @Override
  public void send(byte[] frame) {
    sent.add(frame);
  }

  @Override
  public void close() {
    sent.add(new Encoder().frame(MessageType.REPLY));
  }

  private record Rehearsing(BuiltIn real, Path scratch) implements BuiltIn {
    @Override
    public Configured configure(List<ConfigLine> lines) throws ConfigException {
      return rehearsal(lines, scratch);
    }

    @Override
    public Configured rehearsal(List<ConfigLine> lines, Path folder) throws ConfigException {
      return real.rehearsal(lines, folder);
    }

    @Override
    public void serve() {}
  }
}

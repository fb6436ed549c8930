package org.stepfence.bridge.host;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.slf4j.LoggerFactory;
import org.stepfence.api.TaskInit;
import org.stepfence.bridge.config.ConfigSource;
import org.stepfence.bridge.config.Trust;
import org.stepfence.bridge.loading.Site;
import org.stepfence.bridge.loading.SiteLoader;
import org.stepfence.bridge.log.Logs;
import org.stepfence.bridge.wire.Encoder;
import org.stepfence.bridge.wire.Malformed;
import org.stepfence.bridge.wire.MessageType;
import org.stepfence.bridge.wire.Opening;
import org.stepfence.spi.BuiltInPlugin;
import org.stepfence.spi.ConfigException;

/** Plays steps that touch nothing, to compile the launch path or to list its classes for CDS. */
public final class WarmUp implements Host, Outlet {
  private static final int TASKS = 4;
  private static final long SECONDS_PER_HOOK = 60;

  private final SiteLoader loader = SiteLoader.installed(SiteLoader.Mode.CHECK, Trust.ANYONE);
  private final Semaphore sent = new Semaphore(0);

  private WarmUp() {}

  /** For make-cds, which names a scratch folder. */
  public static void main(String[] arguments) throws IOException, ClassNotFoundException {
    Logs.install(Logs.CONSOLE);
    LoggerFactory.getLogger(WarmUp.class).debug("{}", Class.forName(OwnJvm.class.getName()));
    run(Path.of(arguments[0]), 1);
  }

  static void run(Path scratch, int steps) throws IOException {
    WarmUp warmUp = new WarmUp();
    Path config = Files.writeString(scratch.resolve("warm-up.conf"), "Enforce=no\n");
    try {
      warmUp.loader.builtIn().warmUp();
      for (int step = 0; step < steps; step++) {
        warmUp.playStep(config);
      }
    } catch (Malformed | InterruptedException e) {
      throw new IllegalStateException("the warm-up failed", e);
    } finally {
      Files.delete(config);
    }
  }

  private void playStep(Path config) throws Malformed, InterruptedException {
    Session session = new Session(this, this);
    session.greet();
    sent.acquire();
    feed(session, new Encoder().number(MessageType.PROTOCOL_VERSION).frame(MessageType.HELLO));
    feed(session, opening(List.of("config=" + config)));
    long[] tasks = new long[3 * TASKS];
    Arrays.setAll(tasks, i -> i / 3);
    for (byte[] hook :
        List.of(hook("task_post_fork", tasks), hook("task_exit", 0, 0, 1), hook("exit"))) {
      feed(session, hook);
      sent.acquire();
    }
    session.closed();
  }

  private static void feed(Session session, byte[] frame) throws Malformed {
    session.feed(frame, frame.length);
  }

  /** OPEN, as the shim writes it for step 0 of job 1. */
  static byte[] opening(List<String> arguments) {
    Encoder open = new Encoder().choice(Opening.Context.REMOTE).number(arguments.size());
    arguments.forEach(open::text);
    open.number(0).text("24.11.0").text("24").text("11").text("0").text("node");
    for (long item :
        new long[] {1, 1000, 1000, 0, 0, 0, 0, 1, 0, TASKS, TASKS, 1, TASKS, 1, 1, 0}) {
      open.number(item);
    }
    open.number(1024).text("0-3").text("0-3").number(512).text("0-1").text("0-1");
    return open.frame(MessageType.OPEN);
  }

  /** HOOK, as the shim writes it where the user gave no option. */
  static byte[] hook(String name, long... details) {
    long deadline = TimeUnit.NANOSECONDS.toMillis(System.nanoTime()) + SECONDS_PER_HOOK * 1000;
    Encoder hook = new Encoder().number(1).number(deadline).text(name).number(0);
    hook.number(details.length);
    for (long detail : details) {
      hook.number(detail);
    }
    return hook.frame(MessageType.HOOK);
  }

  @Override
  public boolean isService() {
    return false;
  }

  @Override
  public Site load(Opening opening) throws ConfigException {
    Site real = loader.load(ConfigSource.ofPlugstack(opening.arguments()));
    return Site.of(host -> new Idle(), real.builtInPlugin(), List.of());
  }

  @Override
  public void send(byte[] frame) {
    sent.release();
  }

  @Override
  public void close() {
    sent.release();
  }

  /** Stands in for the built-in plugin, which warms itself. */
  private static final class Idle implements BuiltInPlugin {
    @Override
    public void taskInit(TaskInit hook) {
      hook.environment().set("JOB", hook.job().cores().cpus() + " " + hook.step().memory().size());
    }

    @Override
    public void hookTimed(String hook, long nanos) {}

    @Override
    public void refused() {}

    @Override
    public void abandoned() {}
  }
}

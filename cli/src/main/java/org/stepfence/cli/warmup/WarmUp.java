package org.stepfence.cli.warmup;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.slf4j.event.Level;
import org.stepfence.bridge.config.LastGoodConfigs;
import org.stepfence.bridge.config.Trust;
import org.stepfence.bridge.loading.Declaration;
import org.stepfence.bridge.loading.SiteLoader;
import org.stepfence.bridge.log.LogSink;
import org.stepfence.bridge.log.Logs;
import org.stepfence.bridge.wire.Malformed;
import org.stepfence.proctrack.FenceBuiltIn;
import org.stepfence.proctrack.FencePlugin;
import org.stepfence.spi.BuiltIn;
import org.stepfence.spi.Text;

/** Runs made-up steps in a scratch folder. They touch no cgroup, and no file outside it. */
public final class WarmUp {
  private static final String RULES =
"""
Node=node[1-2] JobMemoryCapPerNode=800M DefaultTaskMemory=100M
UserMemoryQuota=1G AllJobsMemoryCap=90%
""";

  /** Each takes a path of its own through a launch. */
  private enum Mode {
    WATCHED,
    OWN_TREE,
    SLURMS_TREE
  }

  /** A job's first step and a later one take different paths. */
  private static final int LEAST_STEPS = 2;

  private static final int STEPS_TO_COMPILE = 30;

  /** On a slow node, being ready matters more than being warm. */
  private static final long MOST_NANOS_PER_MODE = 1_500_000_000L;

  private WarmUp() {}

  /** For the node service, so that its first launches are fast. A failure is only a warning. */
  public static void compileLaunch(Path parent) {
    run(parent, STEPS_TO_COMPILE, /* withSbatch= */ false, Logs.CONSOLE);
  }

  /** Loads what a step's own JVM needs. For make-cds, which names a scratch folder. */
  public static void main(String[] arguments) throws IOException, ClassNotFoundException {
    Logs.install(Logs.CONSOLE);
    if (!run(Path.of(arguments[0]), LEAST_STEPS, /* withSbatch= */ true, Logs.CONSOLE)) {
      System.exit(1); // The archive would lack the launch's classes, and yet pass for a good one.
    }
    SiteLoader.preload();
    InputStream.nullInputStream().close();
    // A made-up step meets no kill and waits for no notification, which needs JNA.
    loadClasses("org/stepfence/(?!processor/|cli/).*|com/sun/jna/[^/]*");
  }

  /** Loads each class of the class path whose name, with slashes, matches. */
  public static void loadClasses(String names) throws IOException, ClassNotFoundException {
    Pattern files = Pattern.compile("(" + names + ")\\.class");
    for (String jar : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {

      try (ZipFile zip = new ZipFile(jar)) {
        for (String name : zip.stream().map(ZipEntry::getName).toList()) {
          if (files.matcher(name).matches()) {
            String className = name.replace(".class", "").replace('/', '.');
            Class.forName(className, false, WarmUp.class.getClassLoader());
          }
        }
      }
    }
  }

  /** Says whether all went well, and else warns. */
  static boolean run(Path parent, int steps, boolean withSbatch, LogSink log) {
    try {
      Path scratch = Files.createDirectories(parent.resolve(".warm-up"));
      try {
        runSteps(scratch, steps, withSbatch);
      } finally {
        try (Stream<Path> made = Files.walk(scratch)) {
          for (Path path : made.sorted(Comparator.reverseOrder()).toList()) {
            Files.delete(path);
          }
        }
      }
      return true;
    } catch (IOException | Malformed | InterruptedException | RuntimeException | LinkageError e) {
      log.log(
          Level.WARN, Text.printable("the warm-up failed, so the first launches are slower: " + e));
      return false;
    }
  }

  private static void runSteps(Path scratch, int steps, boolean withSbatch)
      throws IOException, Malformed, InterruptedException {
    Path config = Files.writeString(scratch.resolve("plugin.conf"), RULES);
    String plugin = RehearsalPlugin.configLine(scratch.resolve("plugin.jar"));
    // A step's own JVM finds the built-in plugin in this way, so those classes are needed too.
    var unused = SiteLoader.installed(SiteLoader.Mode.CHECK);
    for (Mode mode : Mode.values()) {
      String enforce = mode == Mode.WATCHED ? "no" : "yes";
      BuiltIn builtIn =
          FenceBuiltIn.forRehearsal(
              new RehearsalKernel(mode != Mode.OWN_TREE),
              scratch.resolve(mode.name()),
              /* asService= */ !withSbatch);
      Declaration declaration = Declaration.of(FencePlugin.class);
      var kept = new LastGoodConfigs(scratch);
      var loader = new SiteLoader(SiteLoader.Mode.CHECK, Trust.ANYONE, builtIn, declaration, kept);
      long deadline = System.nanoTime() + MOST_NANOS_PER_MODE;
      for (int step = 0;
          step < steps && (step < LEAST_STEPS || System.nanoTime() - deadline < 0);
          step++) {
        new PlayedShim(loader).runStep(List.of("config=" + config, "Enforce=" + enforce));
      }
      List<String> withPlugin = List.of("config=" + config, "Enforce=" + enforce, ";", plugin);
      new PlayedShim(loader).runStep(withPlugin);
      if (mode == Mode.OWN_TREE) {
        new PlayedShim(loader)
            .runBatchJob(List.of("config=" + config, "Report=yes", "BorrowMemory=100%"));
      }
      if (withSbatch) {
        new PlayedShim(loader).runSbatch(withPlugin);
      }
    }
  }
}

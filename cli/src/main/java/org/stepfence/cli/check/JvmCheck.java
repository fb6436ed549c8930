package org.stepfence.cli.check;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.stepfence.accounting.slurm.SlurmCommand;

/** Asks find-java which JVM and CDS archive the shim would use, and starts that JVM once. */
final class JvmCheck {
  private static final Duration DEADLINE = Duration.ofSeconds(30);

  private JvmCheck() {}

  static void run(Findings found, Path installed, Optional<String> wanted) {
    Path finder = installed.resolve("bin/find-java");
    SlurmCommand.Result answer = ask(finder, wanted.stream().toList());
    List<String> lines = answer.output().lines().toList();
    if (answer.exitCode() != 0 || lines.size() < 4) {
      found.error(
          lines.isEmpty() ? finder + " is missing or fails; reinstall stepfence" : lines.get(0));
      return;
    }
    Path home = Path.of(lines.get(0));
    Path java = home.resolve("bin/java");
    Path archive = Path.of(lines.get(2));
    String classPath = lines.get(3);
    for (String file : (home.resolve("lib/server/libjvm.so") + ":" + classPath).split(":", -1)) {
      if (!Files.isReadable(Path.of(file))) {
        found.error(file + " is missing or unreadable; reinstall its package");
        return;
      }
    }
    boolean exists = Files.isReadable(archive);
    boolean fits =
        exists && starts(java, classPath, "-Xshare:on", "-XX:SharedArchiveFile=" + archive);
    if (!fits && !starts(java, classPath)) {
      found.error(
          "'" + java + " -version' fails or hangs; reinstall Java, or set jvm= in plugstack.conf");
      return;
    }
    found.ok("Java " + lines.get(1) + " in " + home);
    Findings cds = found.about(Finding.Topic.CDS);
    if (fits) {
      cds.ok(archive.toString());
    } else {
      cds.warning(
          archive
              + (exists ? " does not fit this JVM and these jars" : " is missing")
              + ", so a step's own JVM starts more slowly; run '"
              + installed.resolve("bin/make-cds")
              + " "
              + home
              + "'");
    }
  }

  private static boolean starts(Path java, String classPath, String... options) {
    List<String> all = new ArrayList<>(List.of(options));
    Collections.addAll(
        all, "-XX:-UsePerfData", "-XX:+UseSerialGC", "-Xmx128m", "-cp", classPath, "-version");
    return ask(java, all).exitCode() == 0;
  }

  private static SlurmCommand.Result ask(Path program, List<String> arguments) {
    try {
      return SlurmCommand.run(
          DEADLINE, Stream.concat(Stream.of(program.toString()), arguments.stream()).toList());
    } catch (IOException missingOrHung) {
      return new SlurmCommand.Result(1, "");
    }
  }
}

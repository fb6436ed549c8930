package org.stepfence.cli.check;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.stepfence.cli.check.Finding.Topic.CDS;
import static org.stepfence.cli.check.Finding.Topic.JVM;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** Asks find-java which JVM and CDS archive the shim would use, and starts that JVM once. */
record JvmCheck(Installation installation) {
  private static final Duration DEADLINE = Duration.ofSeconds(30);

  private record Java(Path home, String release, Path archive, String classPath) {}

  private record Ended(boolean succeeded, String output) {}

  List<Finding> of(Optional<String> wanted) {
    Path finder = installation.home().resolve("bin/find-java");
    Ended found = run(Stream.concat(Stream.of(finder.toString()), wanted.stream()).toList());
    List<String> lines = found.output().lines().toList();
    if (!found.succeeded() || lines.size() < 4) {
      return List.of(
          JVM.error(
              lines.isEmpty()
                  ? finder + " is missing or fails; reinstall stepfence"
                  : lines.get(0)));
    }
    Java java = new Java(Path.of(lines.get(0)), lines.get(1), Path.of(lines.get(2)), lines.get(3));
    Optional<Path> missing =
        Stream.concat(
                Stream.of(java.home().resolve("lib/server/libjvm.so")),
                Stream.of(java.classPath().split(":", -1)).map(Path::of))
            .filter(file -> !Files.isReadable(file))
            .findFirst();
    if (missing.isPresent()) {
      return List.of(JVM.error(missing.get() + " is missing or unreadable; reinstall its package"));
    }
    return start(java);
  }

  private List<Finding> start(Java java) {
    Path home = java.home();
    Path archive = java.archive();
    Finding works = JVM.ok("Java " + java.release() + " in " + home);
    boolean exists = Files.isReadable(archive);
    if (exists && starts(java, "-Xshare:on", "-XX:SharedArchiveFile=" + archive)) {
      return List.of(works, CDS.ok(archive.toString()));
    }
    if (!starts(java)) {
      return List.of(
          JVM.error(
              "'"
                  + home.resolve("bin/java")
                  + " -version' fails or hangs; reinstall Java, or set jvm= in plugstack.conf"));
    }
    return List.of(
        works,
        CDS.warning(
            archive
                + (exists ? " does not fit this JVM and these jars" : " is missing")
                + ", so a step's own JVM starts more slowly; run '"
                + installation.home().resolve("bin/make-cds")
                + " "
                + home
                + "'"));
  }

  private static boolean starts(Java java, String... options) {
    List<String> command = new ArrayList<>(List.of(java.home().resolve("bin/java").toString()));
    command.addAll(List.of(options));
    command.addAll(
        List.of(
            "-XX:-UsePerfData",
            "-XX:+UseSerialGC",
            "-Xmx128m",
            "-cp",
            java.classPath(),
            "-version"));
    return run(command).succeeded();
  }

  /** For programs that print less than a pipe holds. */
  private static Ended run(List<String> command) {
    try {
      Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
      try (InputStream output = process.getInputStream()) {
        boolean succeeded =
            process.waitFor(DEADLINE.toSeconds(), TimeUnit.SECONDS) && process.exitValue() == 0;
        return new Ended(succeeded, new String(output.readNBytes(output.available()), UTF_8));
      } finally {
        process.destroyForcibly();
      }
    } catch (IOException e) {
      return new Ended(false, "");
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return new Ended(false, "");
    }
  }
}

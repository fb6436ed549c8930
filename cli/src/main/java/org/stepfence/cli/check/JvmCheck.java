package org.stepfence.cli.check;

import static org.stepfence.cli.check.Finding.Topic.CDS;
import static org.stepfence.cli.check.Finding.Topic.JVM;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.stepfence.cli.slurm.Glob;
import org.stepfence.cli.system.Installation;

/** Finds the JVM and its CDS archive as the shim does, and starts it once. */
record JvmCheck(Installation installation) {
  /** The shim's class path. An archive is only valid with the one that it was made for. */
  static final List<String> JARS =
      List.of(
          "spank-bridge.jar",
          "plugin-api.jar",
          "cgroup-proctrack.jar",
          "slf4j-api.jar",
          "gson.jar",
          "jna.jar");

  private static final int OLDEST_JAVA = 17;
  private static final Duration DEADLINE = Duration.ofSeconds(30);
  private static final Pattern RELEASE = Pattern.compile("(?m)^JAVA_VERSION=\"([0-9]{1,4})");

  private record Java(Path home, int release) {}

  List<Finding> of(Optional<String> wanted) {
    Optional<Java> found =
        wanted.isPresent()
            ? java(Path.of(wanted.get()))
            : installation.javas().stream()
                .flatMap(pattern -> Glob.expand(Path.of("/"), pattern).stream())
                .flatMap(path -> java(path).stream())
                .findFirst();
    if (found.isEmpty()) {
      return List.of(
          JVM.error(
              wanted.isPresent()
                  ? "plugstack.conf: jvm="
                      + wanted.get()
                      + " is no Java 17 or later; set it to the home of one, or remove it"
                  : "found no Java 17 or later at "
                      + String.join(" or ", installation.javas())
                      + "; install a headless JRE, or set jvm= in plugstack.conf"));
    }
    Path home = found.get().home();
    Optional<Path> missing =
        Stream.concat(Stream.of(home.resolve("lib/server/libjvm.so")), jars())
            .filter(file -> !Files.isReadable(file))
            .findFirst();
    if (missing.isPresent()) {
      return List.of(JVM.error(missing.get() + " is missing or unreadable; reinstall its package"));
    }
    return start(found.get());
  }

  private List<Finding> start(Java java) {
    Path home = java.home();
    Path archive =
        installation.cache().resolve(home.toString().substring(1).replace('/', '-') + ".jsa");
    Finding works = JVM.ok("Java " + java.release() + " in " + home);
    boolean exists = Files.isReadable(archive);
    if (exists && starts(home, "-Xshare:on", "-XX:SharedArchiveFile=" + archive)) {
      return List.of(works, CDS.ok(archive.toString()));
    }
    if (!starts(home)) {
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

  private Stream<Path> jars() {
    return JARS.stream().map(installation.home().resolve("lib")::resolve);
  }

  private static Optional<Java> java(Path path) {
    try {
      Path home =
          Path.of(
              path.toRealPath().toString().replaceFirst("/(bin/java|lib/server/libjvm\\.so)$", ""));
      return RELEASE
          .matcher(Files.readString(home.resolve("release")))
          .results()
          .map(version -> new Java(home, Integer.parseInt(version.group(1))))
          .filter(java -> java.release() >= OLDEST_JAVA)
          .findFirst();
    } catch (IOException e) {
      return Optional.empty();
    }
  }

  private boolean starts(Path home, String... options) {
    List<String> command = new ArrayList<>(List.of(home.resolve("bin/java").toString()));
    command.addAll(List.of(options));
    command.addAll(List.of("-XX:-UsePerfData", "-XX:+UseSerialGC", "-Xmx128m", "-cp"));
    command.add(jars().map(Path::toString).collect(Collectors.joining(":")));
    command.add("-version");
    try {
      Process process =
          new ProcessBuilder(command)
              .redirectErrorStream(true)
              .redirectOutput(ProcessBuilder.Redirect.DISCARD)
              .start();
      try {
        return process.waitFor(DEADLINE.toSeconds(), TimeUnit.SECONDS) && process.exitValue() == 0;
      } finally {
        process.destroyForcibly();
      }
    } catch (IOException e) {
      return false;
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return false;
    }
  }
}

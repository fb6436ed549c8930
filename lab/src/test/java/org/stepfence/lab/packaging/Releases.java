package org.stepfence.lab.packaging;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.stepfence.lab.Lab;

/** The released commits, and the packages that sites built from them. */
final class Releases {
  private static final int NO_HISTORY = 3;

  private Releases() {}

  static List<String> toUpgradeFrom() throws IOException {
    try (Stream<Path> jars = Files.list(Lab.CHECKOUT.resolve("api-check/released"))) {
      return jars.sorted()
          .map(jar -> jar.getFileName().toString().replaceAll("^\\d+-|\\.jar$", ""))
          .toList();
    }
  }

  static Path packageOf(String release) throws IOException, InterruptedException {
    String script = Lab.CHECKOUT.resolve("lab/release-package").toString();
    String suite = Lab.KIND.substring(0, Lab.KIND.indexOf('-'));
    Process build = new ProcessBuilder(script, release, suite).redirectErrorStream(true).start();
    build.getOutputStream().close();
    String output = new String(build.getInputStream().readAllBytes(), UTF_8).strip();
    assumeFalse(build.waitFor() == NO_HISTORY, output);
    assertThat(build.exitValue()).as("status of %s:%n%s%n", script, output).isZero();
    return Path.of(output.substring(output.lastIndexOf('\n') + 1));
  }
}

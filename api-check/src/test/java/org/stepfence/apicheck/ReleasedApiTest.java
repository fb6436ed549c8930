package org.stepfence.apicheck;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Holds org.stepfence.api and org.stepfence.testkit to each jar that add-release has kept. */
class ReleasedApiTest {
  static Stream<Path> releases() throws IOException {
    try (Stream<Path> jars = Files.list(Path.of("released"))) {
      return jars.sorted().toList().stream();
    }
  }

  @ParameterizedTest
  @MethodSource("releases")
  void aReleasesPluginsStillLinkAndCompile(Path release, @TempDir Path work) throws IOException {
    Path today = work.resolve("today.jar");
    Breaks.run("jar", "cf", today, "-C", "../plugin-api/target/classes", "org/stepfence/api");
    Breaks.run(
        "jar", "uf", today, "-C", "../plugin-testkit/target/classes", "org/stepfence/testkit");

    assertThat(Breaks.between(release, today))
        .as("what breaks users of %s", release)
        .containsExactlyInAnyOrderElementsOf(withdrawnFrom(release));
  }

  private static List<String> withdrawnFrom(Path release) throws IOException {
    Path list = Path.of("withdrawn", release.getFileName().toString().replace(".jar", ".txt"));
    return Files.exists(list)
        ? Files.readAllLines(list).stream().filter(line -> !line.startsWith("#")).toList()
        : List.of();
  }
}

package org.stepfence.lab.plugins;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.stepfence.lab.Lab;

/** Holds the modules, and the packages that share a jar, to the design's dependencies. */
class ArchitectureTest {
  private static final Pattern MODULE =
      Pattern.compile("<dependency>\\s*<groupId>[^<]*</groupId>\\s*<artifactId>([^<]*)<");
  private static final Pattern OUR_PACKAGE = Pattern.compile("\\borg\\.stepfence\\.([a-z]+)\\b");
  private static final Pattern COMMENT_OR_STRING =
      Pattern.compile("\"(\\\\.|[^\"\\\\])*+\"|(?s:/\\*.*?\\*/)|//.*");
  private static final Set<String> OURS =
      Set.of("plugin-api", "spank-bridge", "cgroup-proctrack", "cli", "plugin-testkit");

  @ParameterizedTest
  @CsvSource({
    "plugin-api, ''",
    "spank-bridge, plugin-api",
    "cgroup-proctrack, plugin-api",
    "cli, spank-bridge cgroup-proctrack",
    "plugin-testkit, spank-bridge",
    "examples, plugin-api plugin-testkit"
  })
  void aModuleDependsOnlyOnThoseBelowIt(String module, String expected) throws IOException {
    assertThat(dependencies(module).filter(OURS::contains).distinct())
        .containsExactlyInAnyOrder(words(expected));
  }

  @Test
  void theApiNeedsSlf4jAlone() throws IOException {
    assertThat(dependencies("plugin-api")).containsExactly("slf4j-api");
  }

  @ParameterizedTest
  @CsvSource({
    "plugin-api/src/main/java/org/stepfence/api, api",
    "plugin-api/src/main/java/org/stepfence/spi, spi api",
    "plugin-api/src/main/java/org/stepfence/processor, processor spi api",
    "spank-bridge/src/main, bridge spi api",
    "cgroup-proctrack/src/main, proctrack spi api",
    "plugin-testkit/src/main, testkit bridge spi api",
    "examples/renice/src/main, examples api",
    "examples/scratch/src/main, examples api",
    "examples/project/src/main, examples api"
  })
  void codeUsesOnlyThePackagesBelowIt(String folder, String expected) throws IOException {
    Set<String> used = new HashSet<>();
    try (Stream<Path> files = Files.walk(Lab.CHECKOUT.resolve(folder))) {
      for (Path file : files.filter(f -> f.toString().endsWith(".java")).toList()) {
        String code = COMMENT_OR_STRING.matcher(Files.readString(file)).replaceAll("");
        OUR_PACKAGE.matcher(code).results().forEach(match -> used.add(match.group(1)));
      }
    }
    assertThat(used).containsExactlyInAnyOrder(words(expected));
  }

  private static Stream<String> dependencies(String module) throws IOException {
    String pom = Files.readString(Lab.CHECKOUT.resolve(module).resolve("pom.xml"));
    return MODULE.matcher(pom).results().map(match -> match.group(1));
  }

  private static String[] words(String text) {
    return text.isEmpty() ? new String[0] : text.split(" ", -1);
  }
}

package org.stepfence.lab;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Holds the modules and their packages to the design's dependencies. */
class ArchitectureTest {
  private static final Pattern MODULE =
      Pattern.compile("<dependency>\\s*<groupId>[^<]*</groupId>\\s*<artifactId>([^<]*)<");
  private static final Pattern OUR_PACKAGE = Pattern.compile("\\borg\\.stepfence\\.([a-z]+)\\b");
  private static final Pattern QUALIFIED =
      Pattern.compile("\\borg\\.stepfence(\\.[a-z][a-z0-9]*)+\\b");
  private static final Pattern COMMENT_OR_STRING =
      Pattern.compile("\"(\\\\.|[^\"\\\\])*+\"|(?s:/\\*.*?\\*/)|//.*");
  private static final Set<String> OURS =
      Set.of(
          "plugin-api", "spank-bridge", "accounting", "cgroup-proctrack", "cli", "plugin-testkit");

  @ParameterizedTest
  @CsvSource({
    "plugin-api, ''",
    "spank-bridge, plugin-api",
    "accounting, plugin-api",
    "cgroup-proctrack, plugin-api accounting",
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
    "accounting/src/main, accounting spi api",
    "cgroup-proctrack/src/main, proctrack accounting spi api",
    "plugin-testkit/src/main, testkit bridge spi api",
    "examples, examples api"
  })
  void codeUsesOnlyThePackagesBelowIt(String folder, String expected) throws IOException {
    Set<String> used = new HashSet<>();
    for (String code : sources(Lab.CHECKOUT.resolve(folder))) {
      OUR_PACKAGE.matcher(code).results().forEach(match -> used.add(match.group(1)));
    }
    assertThat(used).containsExactlyInAnyOrder(words(expected));
  }

  @ParameterizedTest
  @CsvSource({
    "cli/src/main/java/org/stepfence/cli, cgroup job supervise leftovers",
    "cgroup-proctrack/src/main/java/org/stepfence/proctrack/config, kernel cgroup job",
    "cgroup-proctrack/src/main/java/org/stepfence/proctrack/plan, kernel cgroup job"
  })
  void theCommandAndTheDecisionsKeepAwayFromTheNodesFiles(String folder, String forbidden)
      throws IOException {
    List<String> sources = sources(Lab.CHECKOUT.resolve(folder));
    assertThat(sources).isNotEmpty();
    for (String name : words(forbidden)) {
      assertThat(sources).noneMatch(code -> code.contains("org.stepfence.proctrack." + name + "."));
    }
  }

  @Test
  void onlyThePluginAndTheFacadeLieBesideThePackages() {
    assertThat(
            Lab.CHECKOUT
                .resolve("cgroup-proctrack/src/main/java/org/stepfence/proctrack")
                .toFile()
                .list((folder, name) -> name.endsWith(".java")))
        .containsExactlyInAnyOrder(
            "FenceBuiltIn.java", "FencePlugin.java", "Node.java", "package-info.java");
  }

  @Test
  void noPackagesFormACycle() throws IOException {
    Map<String, Set<String>> uses = new TreeMap<>();
    for (String code : sources(Lab.CHECKOUT)) {
      // The first is that of the package statement.
      List<String> named = QUALIFIED.matcher(code).results().map(MatchResult::group).toList();
      uses.computeIfAbsent(named.get(0), own -> new TreeSet<>()).addAll(named);
    }
    uses.forEach((own, used) -> used.remove(own));

    assertThat(uses.get("org.stepfence.bridge.host")).contains("org.stepfence.bridge.dispatch");
    assertThat(cycles(uses)).isEmpty();
  }

  @Test
  void aCycleIsFoundWithoutWhatLiesAboveOrBelowIt() {
    Map<String, Set<String>> uses =
        Map.of(
            "top",
            Set.of("a"),
            "a",
            Set.of("b"),
            "b",
            Set.of("c"),
            "c",
            Set.of("a", "base"),
            "base",
            Set.of());

    assertThat(cycles(uses)).containsOnlyKeys("a", "b", "c");
  }

  /** What remains once every package that uses no other, or that no other uses, is taken away. */
  private static Map<String, Set<String>> cycles(Map<String, Set<String>> uses) {
    Map<String, Set<String>> left = new TreeMap<>(uses);
    for (int round = 0; round < uses.size(); round++) {
      Set<String> present = Set.copyOf(left.keySet());
      Set<String> used = left.values().stream().flatMap(Set::stream).collect(Collectors.toSet());
      left.entrySet()
          .removeIf(
              entry ->
                  !used.contains(entry.getKey())
                      || Collections.disjoint(entry.getValue(), present));
    }
    return left;
  }

  /** Each Java file of the product below the folder, without comments and strings. */
  private static List<String> sources(Path folder) throws IOException {
    List<String> sources = new ArrayList<>();
    Files.walkFileTree(
        folder,
        new SimpleFileVisitor<>() {
          @Override
          public FileVisitResult preVisitDirectory(Path directory, BasicFileAttributes attributes) {
            // Builds and clusters may be writing there.
            return directory.endsWith("target") || directory.endsWith(".git")
                ? FileVisitResult.SKIP_SUBTREE
                : FileVisitResult.CONTINUE;
          }

          @Override
          public FileVisitResult visitFile(Path file, BasicFileAttributes attributes)
              throws IOException {
            if (file.toString().matches(".*/src/main/java/.*\\.java")) {
              sources.add(COMMENT_OR_STRING.matcher(Files.readString(file)).replaceAll(""));
            }
            return FileVisitResult.CONTINUE;
          }
        });
    return sources;
  }

  private static Stream<String> dependencies(String module) throws IOException {
    String pom = Files.readString(Lab.CHECKOUT.resolve(module).resolve("pom.xml"));
    return MODULE.matcher(pom).results().map(match -> match.group(1));
  }

  private static String[] words(String text) {
    return text.isEmpty() ? new String[0] : text.split(" ", -1);
  }
}

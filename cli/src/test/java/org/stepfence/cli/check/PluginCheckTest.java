package org.stepfence.cli.check;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.spi.ToolProvider;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.stepfence.bridge.config.ConfigSource;
import org.stepfence.bridge.config.Trust;
import org.stepfence.bridge.loading.SiteLoader;
import org.stepfence.bridge.loading.SitePlugin;
import org.stepfence.spi.ConfigException;

class PluginCheckTest {
  @TempDir Path folder;

  @BeforeEach
  void needsJarsOfRoots() throws IOException {
    assumeTrue(Trust.ROOT.objection(folder).isEmpty());
  }

  @Test
  void aSoundPluginPassesWhateverItPrintsOrStarts() throws Exception {
    SitePlugin plugin =
        plugin(
            """
        static {
          System.out.print("x".repeat(1 << 20));
          new Thread(() -> { while (true) java.util.concurrent.locks.LockSupport.park(); }).start();
        }
        """);

    assertThat(check(0, plugin)).isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      static { if (true) throw new IllegalStateException("no key"); } | a static initializer threw java.lang.IllegalStateException: no key
      public P() throws Exception { throw new Exception("no key"); }  | java.lang.Exception: no key
      static { System.exit(0); }                                      | its JVM ended with status 0
      """)
  void aClassThatCannotBeMadeIsAnError(String body, String cause) throws Exception {
    assertThat(check(0, plugin(body)))
        .singleElement()
        .returns(Finding.Severity.ERROR, Finding::severity)
        .extracting(Finding::message)
        .asString()
        .contains("p.jar", cause);
  }

  @Test
  void aHangIsCutShortAndIsAWarningForOthersThanRoot() throws Exception {
    SitePlugin plugin = plugin("public P() throws Exception { Thread.currentThread().join(); }");

    assertThat(check(1000, Duration.ofSeconds(1), plugin))
        .singleElement()
        .returns(Finding.Severity.WARNING, Finding::severity)
        .extracting(Finding::message)
        .asString()
        .contains("did not finish in 1 s");
  }

  @Test
  void aJarThatRootCannotTrustIsReadButNotRun() throws Exception {
    Path ran = folder.resolve("ran");
    SitePlugin plugin =
        plugin(
            """
        @SuppressWarnings("stepfence") record O(@Option(name = "tim", help = "h") boolean a) {}
        static { new java.io.File("%s").mkdir(); }
        """
                .formatted(ran));
    Files.setAttribute(folder.resolve("p.jar"), "unix:uid", 1000);

    assertThat(check(1000, plugin))
        .satisfiesExactly(
            option -> assertThat(option.message()).contains("--tim is short for Slurm's --time"),
            code -> assertThat(code.severity()).isEqualTo(Finding.Severity.SKIPPED));
    assertThat(ran).doesNotExist();
  }

  private static List<Finding> check(long uid, SitePlugin plugin) {
    return check(uid, Duration.ofMinutes(5), plugin);
  }

  private static List<Finding> check(long uid, Duration patience, SitePlugin plugin) {
    Findings found = new Findings(Finding.Topic.CONFIG);
    new PluginCheck(found, uid, patience).run(plugin);
    return found.all();
  }

  private SitePlugin plugin(String body) throws IOException, ConfigException {
    Path source =
        Files.writeString(
            folder.resolve("P.java"),
            "import org.stepfence.api.*; @SpankPlugin(name = \"p\") public class P implements Plugin {"
                + body
                + "}");
    String classes = folder.resolve("classes").toString();
    Path jar = folder.resolve("p.jar");
    run(
        "javac",
        "-processor",
        "org.stepfence.processor.PluginProcessor",
        "-d",
        classes,
        source.toString());
    run("jar", "--create", "--file", jar.toString(), "-C", classes, ".");
    Files.setAttribute(jar, "unix:mode", 0644);
    Path config = Files.writeString(folder.resolve("plugin.conf"), "Plugin=" + jar);
    return SiteLoader.installed(SiteLoader.Mode.CHECK, Trust.ANYONE)
        .load(new ConfigSource(Optional.of(config), ""))
        .plugins()
        .get(0);
  }

  private static void run(String tool, String... arguments) {
    assertThat(ToolProvider.findFirst(tool).orElseThrow().run(System.out, System.err, arguments))
        .isZero();
  }
}

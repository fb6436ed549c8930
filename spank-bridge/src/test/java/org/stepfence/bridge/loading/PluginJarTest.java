package org.stepfence.bridge.loading;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.slf4j.Logger;
import org.slf4j.event.Level;
import org.stepfence.api.NodeFault;
import org.stepfence.api.Plugin;
import org.stepfence.bridge.config.Trust;
import org.stepfence.bridge.dispatch.Unloading;
import org.stepfence.bridge.log.LogSink;
import org.stepfence.spi.BuiltIn;

class PluginJarTest {
  private static final String SERVICES = "META-INF/services/org.stepfence.api.Plugin";
  private static final String DECLARATION = "META-INF/stepfence/site.P";
  private static Map<String, byte[]> compiled;

  @TempDir Path folder;
  private final Map<String, byte[]> entries = new HashMap<>(compiled);

  @BeforeAll
  static void compile(@TempDir Path folder) throws IOException {
    compiled =
        Jars.compile(
            folder,
            "p",
            """
            static class Late { public String toString() { return "late"; } }
            public String toString() { return new Late().toString(); }
            public void taskInit(TaskInit hook) {}
            """);
  }

  @Test
  void eachInstanceIsNew() throws Exception {
    SitePlugin plugin = load();
    assertThat(plugin.name()).isEqualTo("p");
    assertThat(plugin.declaration().hasHook("taskInit")).isTrue();
    assertThat(plugin.declaration().hasHook("init")).isFalse();
    assertThat(plugin.newInstance()).isNotSameAs(plugin.newInstance());
  }

  @Test
  void aPluginSeesTheJdkTheApiAndSlf4jAndNothingElseOfOurs() throws Exception {
    entries.put("org/stepfence/api/Plugin.class", new byte[] {0}); // A bundled copy is ignored.
    ClassLoader loader = load().classLoader();
    for (Class<?> seen : List.of(Plugin.class, Logger.class, java.sql.Driver.class)) {
      assertThat(loader.loadClass(seen.getName())).isSameAs(seen);
    }
    for (Class<?> hidden : List.of(BuiltIn.class, Site.class, Test.class)) {
      assertThatThrownBy(() -> loader.loadClass(hidden.getName()))
          .isInstanceOf(ClassNotFoundException.class);
      assertThat(loader.getResource(hidden.getName().replace('.', '/') + ".class")).isNull();
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {0, JarLoader.LARGEST_HELD})
  void copyingOverAJarHarmsNoRunningStep(int padding) throws Exception {
    entries.put("padding", new byte[padding]);
    Plugin running = load().newInstance();
    Files.writeString(jar(), "half a new jar");
    assertThat(running.toString()).isEqualTo("late");
  }

  @ParameterizedTest
  @ValueSource(ints = {0, JarLoader.LARGEST_HELD})
  void resourcesAndVersionsWorkAtAnySizeEvenAfterARemoval(int padding) throws Exception {
    entries.put("padding", new byte[padding]);
    entries.put("META-INF/MANIFEST.MF", "Multi-Release: true\n".getBytes(UTF_8));
    entries.put("site/data", "base".getBytes(UTF_8));
    entries.put("META-INF/versions/17/site/data", "for 17".getBytes(UTF_8));
    entries.put("META-INF/versions/999/site/data", "too new".getBytes(UTF_8));
    Plugin plugin = load().newInstance();
    Files.delete(jar());

    assertThat(plugin.getClass().getResource("data").openStream()).hasContent("for 17");
    assertThat(plugin.getClass().getResourceAsStream("absent")).isNull();
    assertThat(plugin.toString()).isEqualTo("late");
  }

  @Test
  void noCodeRunsBeforeAnInstanceIsAskedFor() throws Exception {
    entries.putAll(
        Jars.compile(folder, "p", "public P() { throw new NodeFault(\"no licence\"); }"));
    SitePlugin plugin = load();
    assertThatThrownBy(plugin::newInstance).isInstanceOf(NodeFault.class).hasMessage("no licence");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        SERVICES + "| # nobody | holds no plugin",
        SERVICES + "| a.B\\nc.D | several plugins (a.B, c.D)",
        SERVICES + "| site.Q | 'site.Q' has no declaration",
        DECLARATION + "| stepfence-plugin\\t2\\n | not of version 1",
        DECLARATION
            + "| stepfence-plugin\\t1\\nname\\tp\\noption\\tx | damaged (a short option line)",
        "site/P.class | junk | cannot load its class",
      },
      quoteCharacter = '`')
  void aBrokenJarIsExplained(String entry, String content, String problem) {
    entries.put(entry, content.translateEscapes().getBytes(UTF_8));
    assertThatThrownBy(this::load).isInstanceOf(UnusablePlugin.class).hasMessageContaining(problem);
  }

  @Test
  void whatAStaticInitializerThrewIsToldEveryTime() throws Exception {
    entries.putAll(Jars.compile(folder, "p", "static int n = Integer.parseInt(\"x\");"));
    SitePlugin plugin = load();

    for (int step = 0; step < 2; step++) {
      assertThat(Causes.describe(catchThrowable(plugin::newInstance)))
          .startsWith("a static initializer threw java.lang.NumberFormatException");
    }
  }

  @Test
  void onlyAThreadOfThePluginsOwnThatDoesNotEndIsWarnedOf() throws Exception {
    SitePlugin leaky = load();
    SitePlugin tidy = load();
    CountDownLatch end = new CountDownLatch(1);
    Thread thread = new Thread(new FutureTask<>(() -> end.await(1, TimeUnit.HOURS)), "courier");
    thread.setContextClassLoader(leaky.classLoader());
    thread.start();
    List<String> warnings = new ArrayList<>();
    LogSink log =
        new LogSink() {
          @Override
          public boolean debugs() {
            return false;
          }

          @Override
          public void log(Level level, String text) {
            warnings.add(text);
          }
        };

    Unloading.warnOfThreads(List.of(tidy, leaky), log);
    end.countDown();
    thread.join();
    Unloading.warnOfThreads(List.of(tidy, leaky), log);

    assertThat(warnings)
        .singleElement()
        .asString()
        .contains("plugin 'p' left a thread", "'courier'");
  }

  @Test
  void aClassForALaterJavaIsExplained() {
    byte[] code = entries.get("site/P.class").clone();
    code[6] = 1;
    entries.put("site/P.class", code);
    assertThatThrownBy(this::load).hasMessageContaining("compile it with --release");
  }

  @Test
  void aDamagedJarLoadsOrIsExplained() throws Exception {
    byte[] whole = Files.readAllBytes(Jars.write(jar(), entries));
    Random random = new Random(1);
    int refused = 0;
    for (int i = 0; i < 500; i++) {
      byte[] damaged = whole.clone();
      damaged[random.nextInt(damaged.length)] = (byte) random.nextInt();
      try {
        load(Files.write(folder.resolve(i + ".jar"), damaged));
      } catch (UnusablePlugin e) {
        refused++;
      }
    }
    assertThat(refused).isPositive();
  }

  @Test
  void aJarThatTheShimCouldNotReadIsRefused() throws IOException {
    byte[] plain = Files.readAllBytes(Jars.write(jar(), entries));
    Files.write(Files.writeString(jar(), "#!/bin/sh\n"), plain, StandardOpenOption.APPEND);
    assertThatThrownBy(() -> load(jar())).hasMessageContaining("does not start as a zip");
  }

  private Path jar() {
    return folder.resolve("p.jar");
  }

  private SitePlugin load() throws IOException, UnusablePlugin {
    return load(Jars.write(jar(), entries));
  }

  private static SitePlugin load(Path jar) throws UnusablePlugin {
    return PluginJar.load(new PluginLine("f:1", jar, false, List.of()), Trust.ANYONE);
  }
}

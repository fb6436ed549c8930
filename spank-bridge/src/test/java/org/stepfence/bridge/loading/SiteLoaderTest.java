package org.stepfence.bridge.loading;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.io.IOException;
import java.lang.ref.WeakReference;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import java.util.zip.CRC32;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.stepfence.api.NodeFault;
import org.stepfence.api.Refusal;
import org.stepfence.bridge.config.ConfigSource;
import org.stepfence.bridge.config.LastGoodConfigs;
import org.stepfence.bridge.config.Trust;
import org.stepfence.bridge.loading.SiteLoader.Mode;
import org.stepfence.spi.BuiltIn;
import org.stepfence.spi.BuiltInPlugin;
import org.stepfence.spi.ConfigException;
import org.stepfence.spi.ConfigLine;
import org.stepfence.spi.StepHost;

class SiteLoaderTest {
  private static final String BODY =
      """
      record O(@Option(name = "card", help = "h") Optional<Integer> nice) {}
      record A(@Argument(help = "h", byDefault = "0") int min) {}
      """;
  private static Map<String, byte[]> one;
  private static Map<String, byte[]> sameOption;

  @TempDir Path folder;
  private Path jar;
  private final List<List<ConfigLine>> configured = new ArrayList<>();

  private final List<String> inForce = new ArrayList<>();

  @BeforeAll
  static void compile(@TempDir Path folder) throws IOException {
    one = Jars.compile(folder, "one", BODY);
    sameOption = Jars.compile(folder, "two", BODY);
  }

  @BeforeEach
  void install() throws IOException {
    jar = Jars.write(folder.resolve("one.jar"), one);
  }

  @Test
  void pluginLinesAreLoadedAndTheOthersGoToTheBuiltInPlugin() throws Exception {
    Site site =
        loader(Mode.EMBEDDED).load(config("A=1", "plugin=" + jar + " min=2 Optional=YES", "B=2"));

    assertThat(site.plugins()).singleElement().matches(p -> p.name().equals("one") && p.optional());
    assertThat(configured.get(0))
        .extracting(line -> line.settings().get(0).key())
        .containsExactly("A", "B");
  }

  @Test
  void everyMistakeIsReportedAtOnce() throws Exception {
    Path two = Jars.write(folder.resolve("two.jar"), sameOption);
    Path open = Files.setAttribute(Jars.write(folder.resolve("open.jar"), one), "unix:mode", 0666);
    ConfigSource source =
        config(
            "Plugin=" + jar,
            "Plugin=" + jar,
            "Plugin=" + two,
            "Plugin=" + open,
            "Plugin=" + jar + " mni=1",
            "Plugin=" + jar + " min=1 min=2",
            "Plugin=" + jar + " optional=maybe",
            "User=alice Plugin=" + jar,
            "Plugin=one.jar",
            "Plugin=/absent.jar",
            "Plugin=" + folder.resolve("plugin.conf"),
            "Bad=1");

    var thrown = assertThrows(ConfigException.class, () -> loader(Mode.CHECK).load(source));

    List<String> expected =
        List.of(
            "named one is loaded already",
            "--card is also one's",
            "chmod go-w",
            "'mni'; the nearest is min",
            "given twice",
            "write yes or no",
            "takes no selectors",
            "not an absolute path",
            "does not exist",
            "cannot read the jar",
            "bad key");
    assertThat(thrown.problems()).hasSameSizeAs(expected);
    for (int i = 0; i < expected.size(); i++) {
      assertThat(thrown.problems().get(i))
          .contains("plugin.conf:" + (i + 2) + ": ", expected.get(i));
    }
  }

  @Test
  void anOptionalPluginIsLeftOutUntilItsJarAppears() throws Exception {
    Files.delete(jar);
    SiteLoader loader = loader(Mode.SERVICE);
    ConfigSource source = config("Plugin=" + jar + " optional=yes");
    assertThat(loader.load(source).warnings()).singleElement().asString().contains("left out");
    Jars.write(jar, one);
    assertThat(loader.load(source).plugins()).hasSize(1);
  }

  @Test
  void aSiteIsKeptUntilTheConfigAJarOrTheRulesChange() throws Exception {
    SiteLoader loader = loader(Mode.SERVICE);
    ConfigSource source = config("Plugin=" + jar);
    assertThat(loader.load(source)).isSameAs(loader.load(source));
    assertThat(configured).hasSize(1);

    Files.move(
        Jars.write(folder.resolve("new.jar"), sameOption), jar, StandardCopyOption.ATOMIC_MOVE);
    assertThat(loader.load(source).plugins().get(0).name()).isEqualTo("two");
    assertThat(loader.load(config("A=1")).plugins()).isEmpty();
    assertThat(loader.load(new ConfigSource(source.file(), "Plugin=" + jar)).plugins()).hasSize(1);
  }

  @Test
  void aReplacedPluginsClassesAreReleased() throws Exception {
    SiteLoader loader = loader(Mode.SERVICE);
    var old =
        new WeakReference<>(
            loader.load(config("Plugin=" + jar)).plugins().get(0).newInstance().getClass());
    loader.load(config("A=1"));
    for (int i = 0; i < 10 && old.get() != null; i++) {
      System.gc();
    }
    assertThat(old.get()).isNull();
    assertThat(loader.load(config("A=1")).plugins()).isEmpty();
  }

  @Test
  void aRunningServiceKeepsItsLastGoodSiteUntilTheConfigIsMended() throws Exception {
    SiteLoader service = loader(Mode.SERVICE);
    Site good = service.load(config("A=1"));

    assertThat(service.load(config("Bad=1"))).isSameAs(good);
    assertThat(service.load(config("Plugin=" + jar)).plugins()).hasSize(1);
  }

  @ParameterizedTest
  @EnumSource(names = {"SERVICE", "EMBEDDED"})
  void aNewJvmGetsTheLastGoodFileRulesAndPlugins(Mode mode) throws Exception {
    loader(mode).load(config("A=0"));
    loader(mode).load(new ConfigSource(config("A=1", "Plugin=" + jar).file(), "B=2"));
    List<ConfigLine> good = configured.get(1);
    ConfigSource broken = new ConfigSource(config("A=3", "Plugin=" + jar).file(), "Bad=1");

    SiteLoader next = loader(mode);
    Site site = next.load(broken);

    assertThat(configured).last().isEqualTo(good);
    site.requireSamePlugins(asTheShimReads());
    assertThat(next.load(broken)).isSameAs(site);
    assertThatThrownBy(() -> loader(Mode.CHECK).load(broken)).hasMessageContaining("bad key");
    assertThat(next.load(config("A=4")).plugins()).isEmpty();
    assertThat(site.isReplaced()).isTrue();
  }

  @ParameterizedTest
  @EnumSource(names = {"SERVICE", "EMBEDDED"})
  void aConfigThatWasOnlyCheckedOrIsAnotherFileDoesNotStandIn(Mode mode) throws Exception {
    loader(Mode.CHECK).load(config("A=1"));
    loader(Mode.CLIENT).load(config("A=1"));
    Path other = Jars.ownerWrites(Files.writeString(folder.resolve("other.conf"), "A=1"));
    loader(mode).load(new ConfigSource(Optional.of(other), ""));

    assertThatThrownBy(() -> loader(mode).load(config("Bad=1"))).hasMessageContaining("bad key");
  }

  @Test
  void theCopyIsPrivateAndIsNotWrittenAgainForTheSameConfig() throws Exception {
    loader(Mode.EMBEDDED).load(config("A=1"));
    Map<String, Object> first = Stamps.stamp(copy());
    loader(Mode.EMBEDDED).load(config("A=1"));

    assertThat(Stamps.stamp(copy())).isEqualTo(first);
    assertThat(Files.getPosixFilePermissions(copy()))
        .isEqualTo(PosixFilePermissions.fromString("rw-------"));
    assertThat(Files.getPosixFilePermissions(folder.resolve("kept")))
        .isEqualTo(PosixFilePermissions.fromString("rwx------"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"cut short", "zeroed", "open to all", "without its jar"})
  void aCopyThatIsNoLongerGoodDoesNotStandIn(String mishap) throws Exception {
    loader(Mode.EMBEDDED).load(config("Plugin=" + jar, "A=1", "B=2"));
    byte[] bytes = Files.readAllBytes(copy());
    switch (mishap) {
      case "cut short" -> Files.write(copy(), Arrays.copyOf(bytes, bytes.length - 5));
      case "zeroed" -> Files.write(copy(), new byte[bytes.length]);
      case "open to all" -> Files.setAttribute(copy(), "unix:mode", 0666);
      default -> Files.setAttribute(jar, "unix:mode", 0666);
    }

    assertThatThrownBy(() -> loader(Mode.EMBEDDED).load(config("Bad=1")))
        .isInstanceOf(ConfigException.class)
        .hasMessageContaining("bad key");
  }

  @Test
  void aCopyThatCannotBeWrittenFailsNoStep() throws Exception {
    Files.createFile(folder.resolve("kept"));

    assertThat(loader(Mode.EMBEDDED).load(config("Plugin=" + jar)).plugins()).hasSize(1);
  }

  @ParameterizedTest
  @ValueSource(strings = {"Plugin=/absent.jar", "Plugin=one.jar", "User=alice Plugin=/absent.jar"})
  void aNewRequiredPluginThatTheShimCannotSeeIsNotPassedOver(String line) throws Exception {
    SiteLoader service = loader(Mode.SERVICE);
    service.load(config("A=1"));
    service.load(config("Bad=1", line + " optional=yes")).requireSamePlugins(Map.of());

    for (SiteLoader jvm : List.of(service, loader(Mode.SERVICE), loader(Mode.EMBEDDED))) {
      Site kept = jvm.load(config("A=1", line));
      assertThatThrownBy(() -> kept.requireSamePlugins(Map.of()))
          .isInstanceOf(NodeFault.class)
          .hasMessageContaining("plugin.conf:2");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"nonsense", "Plugin=/absent.jar"})
  void theRulesOfARejectedConfigAreNeverPutInForce(String mistake) throws Exception {
    SiteLoader service = loader(Mode.SERVICE);
    service.load(config("Good=1"));

    service.load(config("Rejected=1", mistake));
    assertThat(inForce).containsExactly("Good");

    loader(Mode.SERVICE).load(config("Rejected=1", mistake));
    assertThat(inForce).containsExactly("Good", "Good");
  }

  private Path copy() throws IOException {
    try (Stream<Path> files = Files.list(folder.resolve("kept"))) {
      List<Path> all = files.toList();
      assertThat(all).hasSize(1);
      return all.get(0);
    }
  }

  private Map<String, Long> asTheShimReads() {
    CRC32 checksum = new CRC32();
    one.forEach(
        (name, bytes) ->
            checksum.update(name.startsWith("META-INF/stepfence/") ? bytes : new byte[0]));
    return Map.of(jar.toString(), checksum.getValue());
  }

  @Test
  void aLastGoodPluginThatTheShimNoLongerSeesIsTheNodesFault() throws Exception {
    SiteLoader service = loader(Mode.SERVICE);
    service.load(config("Plugin=" + jar)).requireSamePlugins(asTheShimReads());
    service.load(config("Plugin=" + jar, "Bad=1")).requireSamePlugins(asTheShimReads());

    Files.delete(jar);
    Site kept = service.load(config("Plugin=" + jar));

    assertThatThrownBy(() -> kept.requireSamePlugins(Map.of()))
        .isInstanceOf(NodeFault.class)
        .hasMessageContainingAll(jar.toString(), "the jar does not exist");
  }

  @Test
  void soIsANewPluginInAConfigThatIsBroken() throws Exception {
    SiteLoader service = loader(Mode.SERVICE);
    service.load(config("A=1"));
    Site kept = service.load(config("Plugin=" + jar, "Bad=1"));

    assertThatThrownBy(() -> kept.requireSamePlugins(asTheShimReads()))
        .isInstanceOf(NodeFault.class);
  }

  @ParameterizedTest
  @ValueSource(strings = {" min", " min=", " min='1", " min=1;", " mni=1"})
  void aTypoAmongAPluginsArgumentsLeavesTheLastGoodConfigInForce(String typo) throws Exception {
    loader(Mode.SERVICE).load(config("Plugin=" + jar));
    ConfigSource broken = config("Plugin=" + jar + typo);

    loader(Mode.EMBEDDED).load(broken).requireSamePlugins(asTheShimReads());
    assertThat(loader(Mode.CHECK).breakage(broken).orElseThrow().stepsStart()).isTrue();
  }

  @ParameterizedTest
  @ValueSource(strings = {" min", "\nBad=1"})
  void aNewOptionalPluginInABrokenConfigFailsNoStep(String typo) throws Exception {
    loader(Mode.SERVICE).load(config("A=1"));
    ConfigSource broken = config("Plugin=" + jar + " optional=yes" + typo);

    loader(Mode.EMBEDDED).load(broken).requireSamePlugins(asTheShimReads());
    assertThat(loader(Mode.CHECK).breakage(broken).orElseThrow().stepsStart()).isTrue();
  }

  @Test
  void aSyntaxErrorDoesNotMakeAnOptionalPluginRequired() throws Exception {
    loader(Mode.SERVICE).load(config("Plugin=" + jar + " min=1 optional=yes"));
    ConfigSource broken = config("Plugin=" + jar + " min optional=yes");

    loader(Mode.EMBEDDED).load(broken).requireSamePlugins(asTheShimReads());
    assertThat(loader(Mode.CHECK).breakage(broken).orElseThrow().stepsStart()).isTrue();
  }

  @Test
  void aSyntaxErrorDoesNotHideANewRequiredPlugin() throws Exception {
    loader(Mode.SERVICE).load(config("A=1"));
    ConfigSource broken = config("Plugin=/absent.jar min");

    Site kept = loader(Mode.EMBEDDED).load(broken);
    assertThatThrownBy(() -> kept.requireSamePlugins(Map.of())).isInstanceOf(NodeFault.class);
    assertThat(loader(Mode.CHECK).breakage(broken).orElseThrow().stepsStart()).isFalse();
  }

  @Test
  void aJarThatChangesDuringALaunchDrainsNoNodeAndAnOptionalOneFailsNothing() throws Exception {
    Map<String, Long> older = Map.of(jar.toString(), 1L);
    Site required = loader(Mode.SERVICE).load(config("Plugin=" + jar));
    Site optional = loader(Mode.SERVICE).load(config("Plugin=" + jar + " optional=yes"));

    assertThatThrownBy(() -> required.requireSamePlugins(older)).isInstanceOf(Refusal.class);
    optional.requireSamePlugins(older);
    optional.requireSamePlugins(Map.of());
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aJarThatIsBeingReplacedIsWaitedFor(boolean removedFirst) throws Exception {
    PluginLine line = new PluginLine("f:1", jar, false, List.of());
    Files.writeString(jar, "PK");
    if (removedFirst) {
      Files.delete(jar);
    }

    assertThat(SettledJar.attempt(line, Trust.ANYONE, 0)).isEmpty();
    assertThatThrownBy(() -> SettledJar.attempt(line, Trust.ANYONE, 250))
        .isInstanceOf(UnusablePlugin.class);
    Jars.write(jar, sameOption);
    assertThat(SettledJar.attempt(line, Trust.ANYONE, 1)).map(SitePlugin::name).contains("two");
  }

  @Test
  void aCopyThatStallsRefusesTheStepAndDrainsNoNode() throws Exception {
    ConfigSource source = config("Plugin=" + jar);
    SiteLoader service = loader(Mode.SERVICE);
    service.load(source);
    Files.writeString(jar, "PK");

    assertThatThrownBy(() -> loader(Mode.EMBEDDED).load(source))
        .isInstanceOf(Refusal.class)
        .hasMessageContainingAll(jar.toString(), "try again");
    Site kept = service.load(source);
    kept.requireSamePlugins(asTheShimReads());
    assertThatThrownBy(() -> kept.requireSamePlugins(Map.of())).isInstanceOf(Refusal.class);
    assertThatThrownBy(() -> loader(Mode.CHECK).load(source)).isInstanceOf(ConfigException.class);
  }

  @Test
  void aClientLeavesOutWhatIsBroken() throws Exception {
    Site site =
        loader(Mode.CLIENT)
            .load(config("nonsense", "Bad=1", "Plugin=/absent.jar", "Plugin=" + jar));
    assertThat(site.plugins()).hasSize(1);
    assertThat(configured).isEmpty();
  }

  @Test
  void aClientRunsNothingFromAConfigThatOthersCanWrite() throws Exception {
    ConfigSource source = config("Plugin=" + jar);
    Files.setAttribute(source.path(), "unix:mode", 0666);
    Site site = loader(Mode.CLIENT).load(source);
    assertThat(site.plugins()).isEmpty();
    assertThat(site.warnings()).singleElement().asString().contains("chmod go-w");
  }

  @Test
  void morePluginsOrOptionsThanTheShimKeepsAreRefused() throws Exception {
    ConfigSource plugins = config("Plugin=/absent.jar optional=yes\n".repeat(65));
    assertThatThrownBy(() -> loader(Mode.CHECK).load(plugins))
        .hasMessageContainingAll("plugin.conf:65", "at most 64");

    StringBuilder records = new StringBuilder();
    for (int i = 0; i < 256; i++) {
      records.append(
          "record R%1$d(@Option(name = \"o%1$d\", help = \"h\") boolean o) {}".formatted(i));
    }
    ConfigSource options =
        config("Plugin=" + Jars.write(jar, Jars.compile(folder, "many", records.toString())));
    assertThatThrownBy(() -> loader(Mode.CHECK).load(options)).hasMessageContaining("at most 256");
  }

  private ConfigSource config(String... lines) throws IOException {
    Path file = Files.write(folder.resolve("plugin.conf"), List.of(lines));
    return new ConfigSource(Optional.of(Jars.ownerWrites(file)), "");
  }

  private SiteLoader loader(Mode mode) throws IOException {
    Trust trust = Trust.rootAnd((Integer) Files.getAttribute(folder, "unix:uid"));
    return new SiteLoader(
        mode,
        trust,
        new Rules(),
        DeclarationTest.typed(Map.of("root", "/")),
        new LastGoodConfigs(folder.resolve("kept")));
  }

  /** Takes any key but {@code Bad}. */
  private final class Rules implements BuiltIn {
    @Override
    public Configured configure(List<ConfigLine> lines) throws ConfigException {
      configured.add(lines);
      for (ConfigLine line : lines) {
        if (line.settings().get(0).key().equals("Bad")) {
          throw new ConfigException(List.of(line.origin() + ": bad key"));
        }
      }
      return new Configured() {
        @Override
        public BuiltInPlugin newPlugin(StepHost host) {
          throw new AssertionError("no step runs here");
        }

        @Override
        public void putInForce() {
          lines.forEach(line -> inForce.add(line.settings().get(0).key()));
        }
      };
    }

    @Override
    public void serve() {}
  }
}

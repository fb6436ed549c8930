package org.stepfence.bridge.loading;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.stepfence.api.NodeFault;
import org.stepfence.api.Refusal;
import org.stepfence.bridge.config.ConfigSource;
import org.stepfence.bridge.config.ConfigText;
import org.stepfence.bridge.config.LastGoodConfigs;
import org.stepfence.bridge.config.Trust;
import org.stepfence.spi.BuiltIn;
import org.stepfence.spi.ConfigException;
import org.stepfence.spi.ConfigLine;

/**
 * Gives each step the current site, and reads it anew only when a file has changed. Thread-safe.
 */
public final class SiteLoader {
  private static final String BUILT_IN = "org.stepfence.proctrack.FenceBuiltIn";
  private static final String BUILT_IN_PLUGIN = "org.stepfence.proctrack.FencePlugin";
  private static final String PRELOAD = "org.stepfence.proctrack.FenceBuiltIn$Preload";

  /** One host can run several slurmds, each with its own plugstack.conf. */
  private static final int MOST_CONFIGS = 8;

  /** Who asks, which decides what a broken config does. */
  public enum Mode {
    /** A JVM of one of Slurm's processes on a node: as for the service. */
    EMBEDDED,
    /** The node service: it is logged, and the last good config stays in force. */
    SERVICE,
    /** srun, sbatch or salloc: what is broken is left out. */
    CLIENT,
    /** The stepfence command: it is an error, and nothing is logged. */
    CHECK
  }

  /**
   * What is wrong with a config, and what a node does meanwhile.
   *
   * @param lastGood the version that is kept, if it can still be loaded
   * @param stepsStart whether that version has the same required plugins, so that it can stand in
   */
  public record Breakage(String problem, Optional<ConfigText> lastGood, boolean stepsStart) {}

  /** {@code rules} is null for a site that came from a kept copy, and so is never current. */
  private record Loaded(@Nullable String rules, Site site) {}

  private static @Nullable Declaration declared;

  private final Mode mode;
  private final Trust trust;
  private final @Nullable BuiltIn builtIn;
  private final Declaration builtInPlugin;
  private final Optional<LastGoodConfigs> kept;
  private final Map<Path, Loaded> byFile = new LinkedHashMap<>(16, 0.75f, true);
  private List<String> loggedProblems = List.of();

  /** A loader with the given built-in plugin, which keeps nothing on disk. */
  public SiteLoader(Mode mode, Trust trust, @Nullable BuiltIn builtIn, Declaration builtInPlugin) {
    this(mode, trust, builtIn, builtInPlugin, Optional.empty());
  }

  SiteLoader(
      Mode mode,
      Trust trust,
      @Nullable BuiltIn builtIn,
      Declaration builtInPlugin,
      Optional<LastGoodConfigs> kept) {
    this.kept = kept;
    this.mode = mode;
    this.trust = trust;
    this.builtIn = builtIn;
    this.builtInPlugin = builtInPlugin;
  }

  /** A loader with the class path's built-in plugin, which trusts root alone. */
  public static SiteLoader installed(Mode mode) {
    return installed(mode, Trust.ROOT);
  }

  /**
   * A loader with the class path's built-in plugin.
   *
   * @throws NodeFault if there is none
   */
  public static SiteLoader installed(Mode mode, Trust trust) {
    return installed(mode, trust, new LastGoodConfigs(LastGoodConfigs.FOLDER));
  }

  /** The same, with the last good configs in another place. */
  public static SiteLoader installed(Mode mode, Trust trust, LastGoodConfigs kept) {
    try {
      // srun, sbatch and salloc run none of its hooks.
      BuiltIn builtIn = mode == Mode.CLIENT ? null : instanceOf(BUILT_IN, BuiltIn.class);
      return new SiteLoader(mode, trust, builtIn, builtInDeclaration(), Optional.of(kept));
    } catch (ReflectiveOperationException | UnusablePlugin e) {
      throw new NodeFault("cgroup-proctrack.jar is missing or damaged; reinstall stepfence", e);
    }
  }

  // By name: ServiceLoader searches all of the JDK's modules first, at every embedded launch.
  private static <T> T instanceOf(String name, Class<T> type) throws ReflectiveOperationException {
    return Class.forName(name).asSubclass(type).getConstructor().newInstance();
  }

  private static synchronized Declaration builtInDeclaration() throws UnusablePlugin {
    if (declared == null) {
      declared = Declaration.read(SiteLoader.class.getClassLoader(), BUILT_IN_PLUGIN, List.of());
    }
    return declared;
  }

  /**
   * For a second thread of a JVM that has just started: does ahead what the first load and the
   * first hooks are slow in. It changes nothing, and leaves any failure for them to meet.
   */
  public static void preload() {
    try {
      builtInDeclaration();
      var unused = Stamps.stamp(Path.of("/"));
      instanceOf(PRELOAD, Runnable.class).run();
    } catch (ReflectiveOperationException | UnusablePlugin | RuntimeException | LinkageError e) {
      // As above.
    }
  }

  /** The built-in plugin's factory, which a client does not have. */
  public BuiltIn builtIn() {
    return Objects.requireNonNull(builtIn);
  }

  /**
   * The site as its files are now.
   *
   * @throws ConfigException with every mistake, as the {@link Mode} says
   * @throws Refusal if a jar is still being copied, which is no fault of the node
   */
  public synchronized Site load(ConfigSource source) throws ConfigException {
    Loaded last = byFile.get(source.path());
    if (last != null && source.rules().equals(last.rules()) && last.site().stamps.areCurrent()) {
      last.site().keptDespite = Optional.empty();
      return last.site();
    }
    Map<String, Object> stamp = Stamps.stamp(source.path());
    if (mode == Mode.CLIENT) {
      return accept(source, stamp, Site.forClient(source, trust, builtInPlugin));
    }

    List<String> problems = new ArrayList<>();
    ConfigText text = source.snapshot(trust, problems);
    List<ConfigLine> lines = text.lines(problems);
    try {
      Site site = accept(source, stamp, read(lines, problems));
      keep(text);
      return site;
    } catch (Refusal e) {
      if (mode != Mode.SERVICE || last == null) {
        throw e;
      }
      last.site().keptDespite = Optional.empty();
      return last.site();
    } catch (ConfigException e) {
      if (mode == Mode.CHECK) {
        throw e;
      }
      return standIn(source.path(), lines, e);
    }
  }

  /** For {@link Mode#CHECK}. Empty if the config is good. It runs none of a plugin's code. */
  public synchronized Optional<Breakage> breakage(ConfigSource source) {
    try {
      load(source);
      return Optional.empty();
    } catch (ConfigException e) {
      Optional<ConfigText> copy = keptCopy(source.path());
      Optional<Site> site = copy.flatMap(this::restore);
      List<String> jars = PluginLine.requiredJars(source.read(trust, new ArrayList<>()));
      return Optional.of(
          new Breakage(
              String.valueOf(e.getMessage()),
              site.isPresent() ? copy : Optional.empty(),
              site.isPresent() && site.get().canStandInFor(jars)));
    }
  }

  private Site read(List<ConfigLine> lines, List<String> problems) throws ConfigException {
    return Site.forNode(lines, problems, trust, builtInPlugin, builtIn(), mode == Mode.CHECK);
  }

  private Site accept(ConfigSource source, Map<String, Object> stamp, Site site) {
    site.stamps.add(source.path(), stamp);
    loggedProblems = List.of();
    putInForce(source.path(), new Loaded(source.rules(), site));
    return site;
  }

  private void putInForce(Path file, Loaded loaded) {
    if (mode != Mode.CHECK) {
      for (String warning : loaded.site().warnings()) {
        log().warn("{}", warning);
      }
    }
    if (mode == Mode.SERVICE || mode == Mode.EMBEDDED) {
      loaded.site().builtIn().putInForce();
    }
    Loaded last = byFile.put(file, loaded);
    if (last != null) {
      last.site().replaced = true;
    }
    if (byFile.size() > MOST_CONFIGS) {
      Iterator<Loaded> eldest = byFile.values().iterator();
      eldest.next().site().replaced = true;
      eldest.remove();
    }
  }

  private void keep(ConfigText text) {
    if (mode == Mode.CHECK || kept.isEmpty()) {
      return;
    }
    try {
      kept.get().keep(text);
    } catch (IOException e) {
      log()
          .warn(
              "cannot keep a copy of {} in {} ({}), which a new JVM would use after a typo; let root write there",
              text.file(),
              kept.get().folder(),
              e.toString());
    }
  }

  /** The last good site in place of these lines. Throws the rejection if there is none. */
  private Site standIn(Path file, List<ConfigLine> lines, ConfigException rejection)
      throws ConfigException {
    Loaded last = byFile.get(file);
    if (last == null) {
      last = new Loaded(null, keptCopy(file).flatMap(this::restore).orElseThrow(() -> rejection));
      putInForce(file, last);
    }
    // The failure is not remembered: its fix may be a chmod of a folder, which no stamp shows.
    if (!rejection.problems().equals(loggedProblems)) {
      loggedProblems = rejection.problems();
      log().error("the last good config stays in force: {}", rejection.getMessage());
    }
    last.site().keptDespite =
        Optional.of(
            new Site.Rejected(
                String.valueOf(rejection.getMessage()), PluginLine.requiredJars(lines)));
    return last.site();
  }

  private Optional<ConfigText> keptCopy(Path file) {
    return kept.flatMap(copies -> copies.find(file, trust));
  }

  /** Empty if the copy is no longer good either, as when a jar that it requires has gone. */
  private Optional<Site> restore(ConfigText copy) {
    List<String> problems = new ArrayList<>();
    try {
      return Optional.of(read(copy.lines(problems), problems));
    } catch (ConfigException e) {
      return Optional.empty();
    }
  }

  /** Not a field, so that a healthy launch need not start slf4j. */
  private static Logger log() {
    return LoggerFactory.getLogger(SiteLoader.class);
  }
}

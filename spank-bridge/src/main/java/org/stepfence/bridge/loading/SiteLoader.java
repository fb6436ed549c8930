package org.stepfence.bridge.loading;

import java.nio.file.Path;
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
import org.stepfence.bridge.config.Trust;
import org.stepfence.spi.BuiltIn;
import org.stepfence.spi.ConfigException;

/**
 * Gives each step the current site, and reads it anew only when a file has changed. Thread-safe.
 */
public final class SiteLoader {
  private static final String BUILT_IN = "org.stepfence.proctrack.FenceBuiltIn";
  private static final String BUILT_IN_PLUGIN = "org.stepfence.proctrack.FencePlugin";
  private static final String PRELOAD = "org.stepfence.proctrack.Preload";

  /** One host can run several slurmds, each with its own plugstack.conf. */
  private static final int MOST_CONFIGS = 8;

  /** Who asks, which decides what a broken config does. */
  public enum Mode {
    /** A JVM inside one of Slurm's processes on a node: it is an error. */
    EMBEDDED,
    /** The node service: it is logged, and the last good config stays in force. */
    SERVICE,
    /** srun, sbatch or salloc: what is broken is left out. */
    CLIENT,
    /** The stepfence command: it is an error, and nothing is logged. */
    CHECK
  }

  private record Loaded(String rules, Site site) {}

  private static @Nullable Declaration declared;

  private final Mode mode;
  private final Trust trust;
  private final @Nullable BuiltIn builtIn;
  private final Declaration builtInPlugin;
  private final Map<Path, Loaded> byFile = new LinkedHashMap<>(16, 0.75f, true);
  private List<String> loggedProblems = List.of();

  /** A loader with the given built-in plugin. */
  public SiteLoader(Mode mode, Trust trust, @Nullable BuiltIn builtIn, Declaration builtInPlugin) {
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
    try {
      // srun, sbatch and salloc run none of its hooks.
      BuiltIn builtIn = mode == Mode.CLIENT ? null : instanceOf(BUILT_IN, BuiltIn.class);
      return new SiteLoader(mode, trust, builtIn, builtInDeclaration());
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
    if (last != null && last.rules().equals(source.rules()) && last.site().stamps.areCurrent()) {
      last.site().keptDespite = Optional.empty();
      return last.site();
    }

    Site site;
    try {
      site =
          mode == Mode.CLIENT
              ? Site.forClient(source, trust, builtInPlugin)
              : Site.forNode(source, trust, builtInPlugin, builtIn(), mode == Mode.CHECK);
    } catch (Refusal e) {
      if (mode != Mode.SERVICE || last == null) {
        throw e;
      }
      last.site().keptDespite = Optional.empty();
      return last.site();
    } catch (ConfigException e) {
      if (mode != Mode.SERVICE || last == null) {
        throw e;
      }
      // The failure is not remembered: its fix may be a chmod of a folder, which no stamp shows.
      if (!e.problems().equals(loggedProblems)) {
        loggedProblems = e.problems();
        log().error("the last good config stays in force: {}", e.getMessage());
      }
      last.site().keptDespite = Optional.of(String.valueOf(e.getMessage()));
      return last.site();
    }
    loggedProblems = List.of();
    if (mode != Mode.CHECK) {
      for (String warning : site.warnings()) {
        log().warn("{}", warning);
      }
    }
    byFile.put(source.path(), new Loaded(source.rules(), site));
    if (last != null) {
      last.site().replaced = true;
    }
    if (byFile.size() > MOST_CONFIGS) {
      Iterator<Loaded> eldest = byFile.values().iterator();
      eldest.next().site().replaced = true;
      eldest.remove();
    }
    return site;
  }

  /** Not a field, so that a healthy launch need not start slf4j. */
  private static Logger log() {
    return LoggerFactory.getLogger(SiteLoader.class);
  }
}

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
import org.stepfence.spi.Text;

/**
 * Gives each step the current site, and reads it anew only when a file has changed. Thread-safe.
 */
public final class SiteLoader {
  private static final String BUILT_IN = "org.stepfence.proctrack.FenceBuiltIn";
  private static final String BUILT_IN_PLUGIN = "org.stepfence.proctrack.FencePlugin";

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

  private static @Nullable Declaration declared;

  private final Mode mode;
  private final Trust trust;
  private final @Nullable BuiltIn builtIn;
  private final Declaration builtInPlugin;
  private final LastGoodConfigs kept;
  private final Map<Path, Site> byFile = new LinkedHashMap<>(16, 0.75f, true);
  private List<String> loggedProblems = List.of();

  /** A loader with the given built-in plugin. */
  public SiteLoader(
      Mode mode,
      Trust trust,
      @Nullable BuiltIn builtIn,
      Declaration builtInPlugin,
      LastGoodConfigs kept) {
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
      // By name: ServiceLoader searches all of the JDK's modules first, at every embedded launch.
      BuiltIn builtIn =
          mode == Mode.CLIENT
              ? null
              : Class.forName(BUILT_IN).asSubclass(BuiltIn.class).getConstructor().newInstance();
      return new SiteLoader(mode, trust, builtIn, builtInDeclaration(), kept);
    } catch (ReflectiveOperationException | UnusablePlugin e) {
      throw new NodeFault("cgroup-proctrack.jar is missing or damaged; reinstall stepfence", e);
    }
  }

  private static synchronized Declaration builtInDeclaration() throws UnusablePlugin {
    if (declared == null) {
      declared = Declaration.read(SiteLoader.class.getClassLoader(), BUILT_IN_PLUGIN, List.of());
    }
    return declared;
  }

  /**
   * For a second thread of a JVM that has just started: does ahead what the first load is slow in.
   * It changes nothing, and leaves any failure for them to meet.
   */
  public static void preload() {
    try {
      builtInDeclaration();
      var unused = Stamps.stamp(Path.of("/"));
    } catch (UnusablePlugin | RuntimeException | LinkageError e) {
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
    Site last = byFile.get(source.path());
    if (last != null && source.rules().equals(last.rules) && last.stamps.areCurrent()) {
      last.keptDespite = Optional.empty();
      return last;
    }
    Site site = new Site(builtInPlugin);
    site.rules = source.rules();
    site.stamps.add(source.path());
    if (mode == Mode.CLIENT) {
      readForClient(site, source);
      putInForce(source.path(), site);
      return site;
    }

    List<String> problems = new ArrayList<>();
    ConfigText text = source.snapshot(trust, problems);
    try {
      putInForce(source.path(), read(site, text, problems));
      loggedProblems = List.of();
      keep(text);
      return site;
    } catch (Refusal e) {
      if (mode != Mode.SERVICE || last == null) {
        throw e;
      }
      last.keptDespite = Optional.empty();
      return last;
    } catch (ConfigException e) {
      if (mode == Mode.CHECK) {
        throw e;
      }
      return standIn(text, e);
    }
  }

  /** For {@link Mode#CHECK}. Empty if the config is good. It runs none of a plugin's code. */
  public synchronized Optional<Breakage> breakage(ConfigSource source) {
    try {
      load(source);
      return Optional.empty();
    } catch (ConfigException e) {
      Optional<ConfigText> copy = kept.find(source.path(), trust);
      Optional<Site> site = copy.flatMap(this::restore);
      ConfigText broken = source.snapshot(trust, new ArrayList<>());
      return Optional.of(
          new Breakage(
              String.valueOf(e.getMessage()),
              site.isPresent() ? copy : Optional.empty(),
              site.isPresent() && site.get().canStandInFor(site.get().compareWith(broken, e))));
    }
  }

  /** Gathers every mistake, after the problems that were met in reading the text. */
  private Site read(Site site, ConfigText text, List<String> problems) throws ConfigException {
    try {
      site.builtIn = builtIn().configure(site.loadPlugins(text.lines(problems), trust, problems));
    } catch (ConfigException e) {
      problems.addAll(e.problems());
    }
    if (problems.isEmpty()) {
      return site;
    }
    if (problems.size() == site.unfinishedJars && mode != Mode.CHECK) {
      throw new Refusal(
          "cannot start while a plugin's jar is being replaced; try again ("
              + problems.get(0)
              + ")");
    }
    throw new ConfigException(problems);
  }

  /** No mistake of the admin's may stop a submission, so each is only a warning. */
  private void readForClient(Site site, ConfigSource source) {
    try {
      Optional<String> objection = trust.objection(source.path());
      if (objection.isPresent()) {
        site.warnings.add(Text.printable(source.path() + ": " + objection.get()));
        return;
      }
    } catch (IOException e) {
      // Nothing will be read from it, and plugstack.conf's rules hold.
    }
    site.loadPlugins(source.read(trust, site.warnings), trust, site.warnings);
  }

  private void putInForce(Path file, Site site) {
    if (mode != Mode.CHECK) {
      for (String warning : site.warnings()) {
        log().warn("{}", warning);
      }
    }
    if (mode == Mode.SERVICE || mode == Mode.EMBEDDED) {
      site.builtIn().putInForce();
    }
    Site last = byFile.put(file, site);
    if (last != null) {
      last.replaced = true;
    }
    if (byFile.size() > MOST_CONFIGS) {
      Iterator<Site> eldest = byFile.values().iterator();
      eldest.next().replaced = true;
      eldest.remove();
    }
  }

  private void keep(ConfigText text) {
    if (mode == Mode.CHECK) {
      return;
    }
    try {
      kept.keep(text);
    } catch (IOException e) {
      log()
          .warn(
              "cannot keep a copy of {} in {} ({}), which a new JVM would use after a typo; let root write there",
              text.file(),
              kept.folder(),
              e.toString());
    }
  }

  /** The last good site in place of this text. Throws the rejection if there is none. */
  private Site standIn(ConfigText broken, ConfigException rejection) throws ConfigException {
    Path file = broken.file();
    Site last = byFile.get(file);
    if (last == null) {
      last = kept.find(file, trust).flatMap(this::restore).orElseThrow(() -> rejection);
      putInForce(file, last);
    }
    // The failure is not remembered: its fix may be a chmod of a folder, which no stamp shows.
    if (!rejection.problems().equals(loggedProblems)) {
      loggedProblems = rejection.problems();
      log().error("the last good config stays in force: {}", rejection.getMessage());
    }
    last.keptDespite = Optional.of(last.compareWith(broken, rejection));
    return last;
  }

  /** Empty if the copy is no longer good either, as when a jar that it requires has gone. */
  private Optional<Site> restore(ConfigText copy) {
    try {
      return Optional.of(read(new Site(builtInPlugin), copy, new ArrayList<>()));
    } catch (ConfigException e) {
      return Optional.empty();
    }
  }

  /** Not a field, so that a healthy launch need not start slf4j. */
  private static Logger log() {
    return LoggerFactory.getLogger(SiteLoader.class);
  }
}

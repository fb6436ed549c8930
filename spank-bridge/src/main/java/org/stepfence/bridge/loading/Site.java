package org.stepfence.bridge.loading;

import java.io.File;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;
import org.stepfence.api.NodeFault;
import org.stepfence.api.Refusal;
import org.stepfence.bridge.config.ConfigText;
import org.stepfence.bridge.config.Trust;
import org.stepfence.spi.BuiltIn;
import org.stepfence.spi.ConfigException;
import org.stepfence.spi.ConfigLine;

/** One version of a site's config, with its plugins. It does not change once it is read. */
public final class Site {
  /** As in the shim's declarations.c, which would not see the hooks and options beyond them. */
  private static final int MOST_PLUGINS = 64;

  private static final int MOST_OPTIONS = 256;
  private static final Duration LONGEST_LAUNCH = Duration.ofMinutes(1);

  final Stamps stamps = new Stamps();
  private final Declaration builtInPlugin;
  private final List<SitePlugin> plugins = new ArrayList<>();
  final List<String> warnings = new ArrayList<>();

  /** By jar, the checksum of each declaration of a plugin that is not optional. */
  private final Map<File, Long> required = new HashMap<>();

  /** The jars of optional plugins, whether they could be loaded or not. */
  private final Set<File> optional = new HashSet<>();

  /** How many of the problems may be no more than a copy that has not finished. */
  int unfinishedJars;

  BuiltIn.@Nullable Configured builtIn;

  /** plugstack.conf's. Null for a site that came from a kept copy, and so is never current. */
  @Nullable String rules;

  volatile boolean replaced;

  /** A config that was rejected, with the jars that it names, whether they exist or not. */
  record Rejected(String problem, Set<File> required, Set<File> optional) {}

  /** The config for which this stands in as the last good one, while it does. */
  volatile Optional<Rejected> keptDespite = Optional.empty();

  Site(Declaration builtInPlugin) {
    this.builtInPlugin = builtInPlugin;
  }

  /** A site that comes from no file. */
  public static Site of(
      BuiltIn.Configured builtIn, Declaration builtInPlugin, List<SitePlugin> plugins) {
    Site site = new Site(builtInPlugin);
    site.builtIn = builtIn;
    site.plugins.addAll(plugins);
    return site;
  }

  /** Returns the lines that name no plugin. */
  List<ConfigLine> loadPlugins(List<ConfigLine> lines, Trust trust, List<String> problems) {
    List<ConfigLine> others = new ArrayList<>();
    int pluginLines = 0;
    for (ConfigLine line : lines) {
      if (line.values(PluginLine.KEY).isEmpty()) {
        others.add(line);
        continue;
      }
      try {
        PluginLine plugin = PluginLine.of(line);
        if (++pluginLines > MOST_PLUGINS) {
          problems.add(plugin.describe("a site has at most 64 plugins; remove or merge some"));
        } else {
          load(plugin, trust, problems);
        }
      } catch (UnusablePlugin e) {
        problems.add(line.origin() + ": " + e.getMessage());
      }
    }
    return others;
  }

  private void load(PluginLine line, Trust trust, List<String> problems) {
    stamps.add(line.jar());
    if (line.optional()) {
      optional.add(line.jar().toFile());
    }
    try {
      SitePlugin plugin = SettledJar.load(line, trust);
      Optional<String> clash = clash(plugin.declaration());
      if (clash.isPresent()) {
        problems.add(line.describe(clash.get()));
        return;
      }
      plugins.add(plugin);
      if (!line.optional()) {
        required.put(line.jar().toFile(), plugin.declaration().checksum);
      }
    } catch (UnusablePlugin e) {
      if (e instanceof UnusablePlugin.Unreadable
          && !line.optional()
          && Stamps.changedWithin(LONGEST_LAUNCH, line.jar())) {
        unfinishedJars++;
      }
      for (String problem : e.problems) {
        if (line.optional()) {
          warnings.add(line.describe("this optional plugin is left out: " + problem));
        } else {
          problems.add(line.describe(problem));
        }
      }
    }
  }

  private Optional<String> clash(Declaration plugin) {
    Optional<String> clash = plugin.clashWith(builtInPlugin);
    int options = builtInPlugin.optionNames().size() + plugin.optionNames().size();
    for (int i = 0; clash.isEmpty() && i < plugins.size(); i++) {
      clash = plugin.clashWith(plugins.get(i).declaration());
      options += plugins.get(i).declaration().optionNames().size();
    }
    return clash.isEmpty() && options > MOST_OPTIONS
        ? Optional.of("a site has at most 256 options; remove some")
        : clash;
  }

  /** The built-in plugin under this config. A client has none. */
  public BuiltIn.Configured builtIn() {
    return Objects.requireNonNull(builtIn);
  }

  /** The built-in plugin's hooks and options. */
  public Declaration builtInPlugin() {
    return builtInPlugin;
  }

  /** The site's own plugins, in the config's order. */
  public List<SitePlugin> plugins() {
    return List.copyOf(plugins);
  }

  /** Whether its loader gives new steps a later version. */
  public boolean isReplaced() {
    return replaced;
  }

  /** Why plugins were left out, a line each. */
  public List<String> warnings() {
    return List.copyOf(warnings);
  }

  /**
   * Takes each jar that a shim has read, with the CRC-32 of its declaration. The shim sends only
   * the hooks and options that it found there, so a plugin that it sees differently could be passed
   * over.
   *
   * @throws NodeFault if they are not this site's plugins
   * @throws Refusal instead, if that may be because a file has just changed
   */
  public void requireSamePlugins(Map<String, Long> readByShim) {
    Map<File, Long> shims = new HashMap<>();
    for (Map.Entry<String, Long> plugin : readByShim.entrySet()) {
      shims.put(new File(plugin.getKey()), plugin.getValue());
    }
    Optional<Rejected> rejected = keptDespite;
    Set<File> jars = new TreeSet<>(shims.keySet());
    jars.removeAll(optional);
    jars.removeAll(rejected.isPresent() ? rejected.get().optional() : Set.of());
    jars.addAll(required.keySet());
    for (File jar : jars) {
      if (!Objects.equals(shims.get(jar), required.get(jar))) {
        throw disagreement(jar.toPath());
      }
    }
    // The shim says nothing of a jar that it cannot read.
    if (rejected.isPresent() && !required.keySet().containsAll(rejected.get().required())) {
      throw new NodeFault(
          "cannot start the step: the config requires a plugin that the last good config lacks;"
              + " mend this: "
              + rejected.get().problem());
    }
  }

  /**
   * A line with a syntax error requires its jar too, unless it or this site makes that optional.
   */
  Rejected compareWith(ConfigText broken, ConfigException rejection) {
    List<ConfigLine> cutShort = new ArrayList<>();
    List<ConfigLine> whole = broken.lines(new ArrayList<>(), cutShort);
    Set<File> needed = PluginLine.jars(cutShort, false);
    needed.removeAll(optional);
    needed.addAll(PluginLine.jars(whole, false));
    whole.addAll(cutShort);
    return new Rejected(
        String.valueOf(rejection.getMessage()), needed, PluginLine.jars(whole, true));
  }

  /** Whether steps can start with this in its place. */
  boolean canStandInFor(Rejected config) {
    return required.keySet().equals(config.required());
  }

  private RuntimeException disagreement(Path jar) {
    String what = "cannot start the step: slurmstepd and the JVM differ on Plugin=" + jar;
    Optional<Rejected> rejected = keptDespite;
    if (rejected.isPresent()) {
      return new NodeFault(
          what
              + ", since the last good config is in force; mend this: "
              + rejected.get().problem());
    }
    // An edit between the two readings is no reason to drain the node.
    return stamps.changedWithin(LONGEST_LAUNCH) || Stamps.changedWithin(LONGEST_LAUNCH, jar)
        ? new Refusal(what + ", which changed while the step was starting; try again")
        : new NodeFault(
            what
                + "; if the service was started with --config, name that file with config= in"
                + " plugstack.conf too, and run 'stepfence check'");
  }
}

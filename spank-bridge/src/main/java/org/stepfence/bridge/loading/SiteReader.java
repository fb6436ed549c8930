package org.stepfence.bridge.loading;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.stepfence.bridge.config.ConfigSource;
import org.stepfence.bridge.config.Trust;
import org.stepfence.spi.BuiltIn;
import org.stepfence.spi.ConfigException;
import org.stepfence.spi.ConfigLine;
import org.stepfence.spi.Text;

/** One attempt to read a config and load its plugins, which gathers every mistake. */
final class SiteReader {
  /** As in the shim's declarations.c, which would not see the hooks and options beyond them. */
  private static final int MOST_PLUGINS = 64;

  private static final int MOST_OPTIONS = 256;

  private final Declared builtInPlugin;
  private final Trust trust;
  private final Stamps stamps = new Stamps();
  private final List<String> problems = new ArrayList<>();
  private final List<String> warnings = new ArrayList<>();
  private final List<SitePlugin> plugins = new ArrayList<>();
  private final Map<Path, Long> required = new HashMap<>();
  private final Set<Path> optional = new HashSet<>();
  private int pluginLines;
  private int options;

  SiteReader(Declared builtInPlugin, Trust trust) {
    this.builtInPlugin = builtInPlugin;
    this.trust = trust;
    this.options = builtInPlugin.optionNames().size();
  }

  Stamps stamps() {
    return stamps;
  }

  Site forNode(ConfigSource source, BuiltIn builtIn) throws ConfigException {
    List<ConfigLine> rules = loadPlugins(source);
    try {
      BuiltIn.Configured configured = builtIn.configure(rules);
      if (problems.isEmpty()) {
        PluginFiles files =
            new PluginFiles(required, optional, stamps.latestChange(), Optional.empty());
        return new Site(configured, builtInPlugin, plugins, warnings, files);
      }
    } catch (ConfigException e) {
      problems.addAll(e.problems());
    }
    throw new ConfigException(problems);
  }

  /** No mistake of the admin's may stop a submission, so each is only a warning. */
  Site forClient(ConfigSource source) {
    if (isTrusted(source.path())) {
      loadPlugins(source);
    }
    warnings.addAll(problems);
    return new Site(null, builtInPlugin, plugins, warnings, PluginFiles.NONE);
  }

  private boolean isTrusted(Path config) {
    try {
      Optional<String> objection = trust.objection(config);
      if (objection.isPresent()) {
        problems.add(Text.printable(config + ": " + objection.get()));
      }
      return objection.isEmpty();
    } catch (IOException e) {
      return true; // Nothing will be read from it, and plugstack.conf's rules still hold.
    }
  }

  /** Returns the lines that name no plugin. */
  private List<ConfigLine> loadPlugins(ConfigSource source) {
    stamps.add(source.path());
    List<ConfigLine> rules = new ArrayList<>();
    for (ConfigLine line : source.read(trust, problems)) {
      if (!PluginLine.mentionsPlugin(line)) {
        rules.add(line);
        continue;
      }
      try {
        load(PluginLine.of(line));
      } catch (UnusablePlugin e) {
        problems.add(line.origin() + ": " + e.getMessage());
      }
    }
    return rules;
  }

  private void load(PluginLine line) {
    if (++pluginLines > MOST_PLUGINS) {
      problems.add(line.describe("a site has at most 64 plugins; remove or merge some"));
      return;
    }
    stamps.add(line.jar());
    if (line.optional()) {
      optional.add(line.jar());
    }
    SitePlugin plugin;
    try {
      plugin = PluginJar.load(line, trust);
    } catch (UnusablePlugin e) {
      for (String problem : e.problems()) {
        if (line.optional()) {
          warnings.add(line.describe("this optional plugin is left out: " + problem));
        } else {
          problems.add(line.describe(problem));
        }
      }
      return;
    }
    Optional<String> clash = plugin.declared().clashWith(builtInPlugin);
    for (int i = 0; clash.isEmpty() && i < plugins.size(); i++) {
      clash = plugin.declared().clashWith(plugins.get(i).declared());
    }
    options += plugin.declared().optionNames().size();
    if (clash.isPresent()) {
      problems.add(line.describe(clash.get()));
    } else if (options > MOST_OPTIONS) {
      problems.add(line.describe("a site has at most 256 options; remove some"));
    } else {
      plugins.add(plugin);
      if (!line.optional()) {
        required.put(line.jar(), plugin.declared().checksum());
      }
    }
  }
}

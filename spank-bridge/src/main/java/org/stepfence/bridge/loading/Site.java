package org.stepfence.bridge.loading;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.stepfence.spi.BuiltIn;

/** One version of a site's config, with its plugins. Immutable, and needs no closing. */
public final class Site {
  private final BuiltIn.@Nullable Configured builtIn;
  private final Declared builtInPlugin;
  private final List<SitePlugin> plugins;
  private final List<String> warnings;
  private final PluginFiles files;

  Site(
      BuiltIn.@Nullable Configured builtIn,
      Declared builtInPlugin,
      List<SitePlugin> plugins,
      List<String> warnings,
      PluginFiles files) {
    this.files = files;
    this.builtIn = builtIn;
    this.builtInPlugin = builtInPlugin;
    this.plugins = List.copyOf(plugins);
    this.warnings = List.copyOf(warnings);
  }

  /** A site that comes from no file. */
  public static Site of(
      BuiltIn.Configured builtIn, Declared builtInPlugin, List<SitePlugin> plugins) {
    return new Site(builtIn, builtInPlugin, plugins, List.of(), PluginFiles.NONE);
  }

  /**
   * The built-in plugin under this config.
   *
   * @throws IllegalStateException in a client, where it has no hook and is not configured
   */
  public BuiltIn.Configured builtIn() {
    if (builtIn == null) {
      throw new IllegalStateException("the built-in plugin does not run in a client");
    }
    return builtIn;
  }

  /** The built-in plugin's hooks and options. */
  public Declared builtInPlugin() {
    return builtInPlugin;
  }

  /** The site's own plugins, in the config's order. */
  public List<SitePlugin> plugins() {
    return plugins;
  }

  /** Why plugins were left out, a line each. */
  public List<String> warnings() {
    return warnings;
  }

  /** This site, as the last good one. */
  Site keptDespite(String problem) {
    return new Site(builtIn, builtInPlugin, plugins, warnings, files.keptDespite(problem));
  }

  /**
   * Takes each jar that a shim has read, with the CRC-32 of its declaration.
   *
   * @throws NodeFault if they are not this site's plugins
   * @throws Refusal instead, if that may be because a file has just changed
   */
  public void requireSamePlugins(Map<String, Long> readByShim) {
    files.requireSame(readByShim);
  }
}

package org.stepfence.bridge.loading;

import java.util.List;
import org.jspecify.annotations.Nullable;
import org.stepfence.spi.BuiltIn;

/** One version of a site's config, with its plugins. Immutable, and needs no closing. */
public final class Site {
  private final BuiltIn.@Nullable Configured builtIn;
  private final Declared builtInPlugin;
  private final List<SitePlugin> plugins;
  private final List<String> warnings;

  Site(
      BuiltIn.@Nullable Configured builtIn,
      Declared builtInPlugin,
      List<SitePlugin> plugins,
      List<String> warnings) {
    this.builtIn = builtIn;
    this.builtInPlugin = builtInPlugin;
    this.plugins = List.copyOf(plugins);
    this.warnings = List.copyOf(warnings);
  }

  /** A site that comes from no file. */
  public static Site of(
      BuiltIn.Configured builtIn, Declared builtInPlugin, List<SitePlugin> plugins) {
    return new Site(builtIn, builtInPlugin, plugins, List.of());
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
}

package org.stepfence.bridge.loading;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.stepfence.api.Plugin;
import org.stepfence.spi.ConfigLine;
import org.stepfence.spi.ConfigLine.Setting;
import org.stepfence.spi.Text;

/**
 * A site's plugin, ready to be instantiated.
 *
 * @param optional whether its line says {@code optional=yes}
 * @param classLoader the context class loader for the threads that run its code
 */
public record SitePlugin(
    Declaration declaration,
    boolean optional,
    ClassLoader classLoader,
    Supplier<? extends Plugin> factory,
    Lifetime lifetime) {
  /**
   * A plugin from the class path, with each argument of its line as {@code name=value}.
   *
   * @throws IllegalArgumentException if it has no declaration, or the arguments do not fit that
   */
  public static SitePlugin of(
      Class<? extends Plugin> plugin, Supplier<? extends Plugin> factory, List<String> arguments) {
    List<Setting> settings = new ArrayList<>(List.of(new Setting("Plugin", "/")));
    for (String argument : arguments) {
      String[] parts = argument.split("=", 2);
      if (parts.length != 2) {
        throw new IllegalArgumentException(Text.quoted(argument) + " is no name=value; add '='");
      }
      settings.add(new Setting(parts[0], parts[1]));
    }
    try {
      PluginLine line = PluginLine.of(new ConfigLine(plugin.getName(), settings));
      ClassLoader loader = plugin.getClassLoader();
      Declaration declaration = Declaration.read(loader, plugin.getName(), line.arguments());
      return new SitePlugin(declaration, line.optional(), loader, factory, new Lifetime());
    } catch (UnusablePlugin e) {
      throw new IllegalArgumentException(e.getMessage(), e);
    }
  }

  /** Its name in messages. */
  public String name() {
    return declaration.name();
  }

  /** Its jar, unless it is from the class path. */
  public Optional<Path> jar() {
    return classLoader instanceof JarLoader own ? Optional.of(own.path) : Optional.empty();
  }

  /** The same plugin and classes, as it was before its {@code load}. */
  public SitePlugin anew() {
    return new SitePlugin(declaration, optional, classLoader, factory, new Lifetime());
  }

  /** Runs the plugin's constructor, which may hang or throw anything. */
  public Plugin newInstance() {
    return factory.get();
  }
}

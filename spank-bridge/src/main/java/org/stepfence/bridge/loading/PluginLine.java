package org.stepfence.bridge.loading;

import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.stepfence.spi.ConfigLine;
import org.stepfence.spi.ConfigLine.Setting;
import org.stepfence.spi.Text;

/** A line {@code Plugin=JAR [optional=yes] [name=value ...]}. */
record PluginLine(String origin, Path jar, boolean optional, List<Setting> arguments) {
  /** The one argument that is stepfence's own. */
  static final String OPTIONAL = "optional";

  private static final String KEY = "Plugin";

  static boolean mentionsPlugin(ConfigLine line) {
    for (Setting setting : line.settings()) {
      if (setting.key().equalsIgnoreCase(KEY)) {
        return true;
      }
    }
    return false;
  }

  /** The jars, as written, that these lines ask for without {@code optional=yes}. */
  static List<String> requiredJars(List<ConfigLine> lines) {
    List<String> jars = new ArrayList<>();
    for (ConfigLine line : lines) {
      List<String> named = new ArrayList<>();
      boolean optional = false;
      for (Setting setting : line.settings()) {
        if (setting.key().equalsIgnoreCase(KEY)) {
          named.add(setting.value());
        } else if (setting.key().equalsIgnoreCase(OPTIONAL)) {
          optional = setting.value().equalsIgnoreCase("yes");
        }
      }
      if (!optional) {
        jars.addAll(named);
      }
    }
    return jars;
  }

  static PluginLine of(ConfigLine line) throws UnusablePlugin {
    boolean optional = false;
    List<Setting> arguments = new ArrayList<>();
    for (Setting setting : line.settings().subList(1, line.settings().size())) {
      if (setting.key().equalsIgnoreCase(KEY)) {
        throw new UnusablePlugin(
            "Plugin takes no selectors and shares no line; start a line of its own with it");
      } else if (setting.key().equalsIgnoreCase(OPTIONAL)) {
        optional = isYes(setting.value());
      } else {
        arguments.add(setting);
      }
    }
    return new PluginLine(line.origin(), jar(line.settings().get(0).value()), optional, arguments);
  }

  private static Path jar(String path) throws UnusablePlugin {
    String problem = "is not an absolute path; start it with /";
    try {
      if (path.startsWith("/")) {
        return Path.of(path);
      }
    } catch (InvalidPathException e) {
      problem = "cannot be spelled in this JVM's locale; rename it in ASCII";
    }
    throw new UnusablePlugin("Plugin=" + Text.quoted(path) + " " + problem);
  }

  private static boolean isYes(String value) throws UnusablePlugin {
    if (!value.equalsIgnoreCase("yes") && !value.equalsIgnoreCase("no")) {
      throw new UnusablePlugin("invalid optional=" + Text.quoted(value) + "; write yes or no");
    }
    return value.equalsIgnoreCase("yes");
  }

  /** A problem of this plugin, as a line for the admin. */
  String describe(String problem) {
    return Text.printable(origin + ": Plugin=" + jar + ": " + problem);
  }
}

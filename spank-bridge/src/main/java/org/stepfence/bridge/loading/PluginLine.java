package org.stepfence.bridge.loading;

import java.io.File;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.stepfence.spi.ConfigLine;
import org.stepfence.spi.ConfigLine.Setting;
import org.stepfence.spi.Text;

/** A line {@code Plugin=JAR [optional=yes] [name=value ...]}. */
record PluginLine(String origin, Path jar, boolean optional, List<Setting> arguments) {
  /** The one argument that is stepfence's own. */
  static final String OPTIONAL = "optional";

  static final String KEY = "Plugin";

  /**
   * The jars that these lines ask for with {@code optional=yes}, or without. Any text is a File.
   */
  static Set<File> jars(List<ConfigLine> lines, boolean optional) {
    Set<File> jars = new HashSet<>();
    for (ConfigLine line : lines) {
      List<String> answers = line.values(OPTIONAL);
      if (optional
          == (!answers.isEmpty() && answers.get(answers.size() - 1).equalsIgnoreCase("yes"))) {
        line.values(KEY).forEach(jar -> jars.add(new File(jar)));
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

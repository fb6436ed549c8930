package org.stepfence.bridge.config;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.stepfence.spi.ConfigLine;
import org.stepfence.spi.Text;

/**
 * One version of a config, as it was written.
 *
 * @param text what the file held
 * @param rules plugstack.conf's rules, with {@code ;} between lines
 */
public record ConfigText(Path file, String text, String rules) {
  /** The file's lines and then plugstack.conf's. A line with a mistake adds a problem instead. */
  public List<ConfigLine> lines(List<String> problems) {
    return lines(problems, new ArrayList<>());
  }

  /** The same. The settings that come before a line's syntax error go to {@code cutShort}. */
  public List<ConfigLine> lines(List<String> problems, List<ConfigLine> cutShort) {
    String name = Text.printable(file.toString());
    List<ConfigLine> lines =
        ConfigParser.parse(ConfigCursor.ofFile(name, text), problems, cutShort);
    for (ConfigLine line :
        ConfigParser.parse(ConfigCursor.ofPlugstack(rules), problems, cutShort)) {
      Optional<String> key = misplacedKey(line);
      if (key.isPresent()) {
        problems.add(
            line.origin() + ": " + key.get() + "= is the shim's own; put it before the first rule");
      } else {
        lines.add(line);
      }
    }
    return lines;
  }

  private static Optional<String> misplacedKey(ConfigLine line) {
    for (ConfigLine.Setting setting : line.settings()) {
      if (setting.key().equalsIgnoreCase("Plugin")) {
        break; // A plugin's arguments may have any name.
      }
      if (ConfigSource.isForShim(setting.key())) {
        return Optional.of(setting.key());
      }
    }
    return Optional.empty();
  }
}

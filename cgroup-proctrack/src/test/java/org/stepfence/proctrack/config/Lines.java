package org.stepfence.proctrack.config;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.stepfence.spi.ConfigException;
import org.stepfence.spi.ConfigLine;

/** Config lines for tests, from text with single spaces and no quotes. */
public final class Lines {

  private Lines() {}

  public static List<ConfigLine> of(String text) {
    List<ConfigLine> lines = new ArrayList<>();
    for (String line : text.lines().toList()) {
      List<ConfigLine.Setting> settings =
          Stream.of(line.split(" ", -1))
              .map(setting -> setting.split("=", 2))
              .map(pair -> new ConfigLine.Setting(pair[0], pair[1]))
              .toList();
      lines.add(new ConfigLine("plugin.conf:" + (lines.size() + 1), settings));
    }
    return lines;
  }

  public static RuleSet rules(String text) {
    try {
      return RuleSet.parse(of(text));
    } catch (ConfigException e) {
      throw new AssertionError(e);
    }
  }
}

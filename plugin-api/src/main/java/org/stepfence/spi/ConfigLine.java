package org.stepfence.spi;

import java.util.ArrayList;
import java.util.List;

/**
 * One logical line of plugin.conf or plugstack.conf, without comments, quotes and continuations.
 *
 * @param origin where it starts, as {@code /etc/stepfence/plugin.conf:3} or {@code plugstack.conf:
 *     rule 2}
 * @param settings in order; at least one, unless a mistake cut the line short
 */
public record ConfigLine(String origin, List<Setting> settings) {
  /** A {@code Key=Value}, both as written. */
  public record Setting(String key, String value) {}

  /** Those of a key, in any case. */
  public List<String> values(String key) {
    List<String> values = new ArrayList<>();
    for (Setting setting : settings) {
      if (setting.key().equalsIgnoreCase(key)) {
        values.add(setting.value());
      }
    }
    return values;
  }
}

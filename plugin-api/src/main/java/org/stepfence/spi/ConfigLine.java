package org.stepfence.spi;

import java.util.List;

/**
 * One logical line of plugin.conf or plugstack.conf, without comments, quotes and continuations.
 *
 * @param origin where it starts, as {@code /etc/stepfence/plugin.conf:3} or {@code plugstack.conf:
 *     rule 2}
 * @param settings at least one, in order
 */
public record ConfigLine(String origin, List<Setting> settings) {
  /** A {@code Key=Value}, both as written. */
  public record Setting(String key, String value) {}
}

package org.stepfence.proctrack.config;

import java.util.Optional;

/**
 * One {@code Key=Value} of the config.
 *
 * @param text the value as it was written
 * @param origin the file and line
 */
public record Assignment<T>(Setting<T> key, T value, String text, String origin) {
  /**
   * Reads the key back from {@link #toString}, which state files and records keep as a limit's
   * origin.
   */
  public static Optional<Setting<?>> keyOf(String described) {
    int equals = described.indexOf('=');
    return equals < 0 ? Optional.empty() : Setting.named(described.substring(0, equals));
  }

  /** What {@link #toString} gave, without the file and line, which are the admin's business. */
  public static String forUsers(String described) {
    int at = described.indexOf(" at ");
    return at < 0 ? described : described.substring(0, at);
  }

  @Override
  public String toString() {
    return key + "=" + text + " at " + origin;
  }
}

package org.stepfence.proctrack.config;

/**
 * One {@code Key=Value} of the config.
 *
 * @param text the value as it was written
 * @param origin the file and line
 */
public record Assignment<T>(Setting<T> key, T value, String text, String origin) {
  @Override
  public String toString() {
    return key + "=" + text + " at " + origin;
  }
}

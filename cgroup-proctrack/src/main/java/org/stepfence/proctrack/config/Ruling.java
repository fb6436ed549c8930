package org.stepfence.proctrack.config;

/** A key's valid value as it was written, and the file and line that gave it. */
public record Ruling(Key key, String value, String origin) {
  @Override
  public String toString() {
    return key + "=" + value + " at " + origin;
  }
}

package org.stepfence.spi;

import org.stepfence.api.Size;

/** The kinds of single values that options and arguments take, by their names in a declaration. */
public enum Scalar {
  FLAG("", 0, 0),
  BOOLEAN("yes|no", 0, 0),
  INT("N", Integer.MIN_VALUE, Integer.MAX_VALUE),
  LONG("N", Long.MIN_VALUE, Long.MAX_VALUE),
  DOUBLE("NUMBER", Long.MIN_VALUE, Long.MAX_VALUE),
  SIZE("SIZE", 0, Size.LARGEST),
  /** In seconds. Unlike the longest {@code Duration}, a century fits in nanoseconds. */
  DURATION("TIME", 0, 36_500 * 86_400L),
  ENUM("", 0, 0),
  STRING("TEXT", 0, 0),
  BYTES("TEXT", 0, 0),
  PATH("PATH", 0, 0);

  /** What {@code --help} calls such a value. */
  public final String label;

  public final long least;
  public final long greatest;

  Scalar(String label, long least, long greatest) {
    this.label = label;
    this.least = least;
    this.greatest = greatest;
  }

  public boolean isNumeric() {
    return least < greatest;
  }
}

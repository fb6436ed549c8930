package org.stepfence.processor;

import org.stepfence.api.Size;

/** The kinds of single values, by their names in a declaration. */
enum Scalar {
  FLAG,
  BOOLEAN,
  INT,
  LONG,
  SIZE,
  ENUM,
  STRING,
  BYTES,
  PATH;

  boolean isNumeric() {
    return this == INT || this == LONG || this == SIZE;
  }

  long least() {
    return this == LONG ? Long.MIN_VALUE : this == INT ? Integer.MIN_VALUE : 0;
  }

  long greatest() {
    return switch (this) {
      case LONG -> Long.MAX_VALUE;
      case INT -> Integer.MAX_VALUE;
      case SIZE -> Size.LARGEST;
      default -> 0;
    };
  }
}

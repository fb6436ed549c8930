package org.stepfence.processor;

import java.time.Duration;
import org.stepfence.api.Size;

/** The kinds of single values, by their names in a declaration. */
enum Scalar {
  FLAG,
  BOOLEAN,
  INT,
  LONG,
  DOUBLE,
  SIZE,
  DURATION,
  ENUM,
  STRING,
  BYTES,
  PATH;

  boolean isNumeric() {
    return this == INT || this == LONG || this == DOUBLE || this == SIZE || this == DURATION;
  }

  long least() {
    return this == LONG || this == DOUBLE ? Long.MIN_VALUE : this == INT ? Integer.MIN_VALUE : 0;
  }

  long greatest() {
    return switch (this) {
      case LONG, DOUBLE -> Long.MAX_VALUE;
      case INT -> Integer.MAX_VALUE;
      case SIZE -> Size.LARGEST;
      case DURATION -> Duration.ofDays(36_500).toSeconds();
      default -> 0;
    };
  }
}

package org.stepfence.proctrack.config;

import java.util.Optional;
import java.util.stream.Stream;

/**
 * What a line can select jobs by. The ones that need the controller come last, and so are asked
 * last.
 */
public enum Selector {
  NODE("Node"),
  USER("User"),
  GROUP("Group"),
  PARTITION("Partition"),
  ACCOUNT("Account"),
  QOS("QOS");

  private final String spelling;

  Selector(String spelling) {
    this.spelling = spelling;
  }

  static Optional<Selector> named(String name) {
    return Stream.of(values()).filter(one -> one.spelling.equalsIgnoreCase(name)).findFirst();
  }

  @Override
  public String toString() {
    return spelling;
  }
}

package org.stepfence.proctrack.config;

import java.util.Optional;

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
    for (Selector selector : values()) {
      if (selector.spelling.equalsIgnoreCase(name)) {
        return Optional.of(selector);
      }
    }
    return Optional.empty();
  }

  @Override
  public String toString() {
    return spelling;
  }
}

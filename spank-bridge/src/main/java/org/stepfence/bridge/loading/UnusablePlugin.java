package org.stepfence.bridge.loading;

import java.util.List;

/** A plugin cannot be loaded. Each problem names its cause and its fix. */
final class UnusablePlugin extends Exception {
  private static final long serialVersionUID = 1;

  private final transient List<String> problems;

  UnusablePlugin(String problem) {
    this(List.of(problem));
  }

  UnusablePlugin(List<String> problems) {
    super(String.join("; ", problems));
    this.problems = List.copyOf(problems);
  }

  List<String> problems() {
    return problems;
  }
}

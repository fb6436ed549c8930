package org.stepfence.bridge.loading;

import java.util.List;

/** A plugin cannot be loaded. Each problem names its cause and its fix. */
final class UnusablePlugin extends Exception {
  private static final long serialVersionUID = 1;

  private final transient List<String> problems;

  /** Whether the file is absent or is no whole zip file, as it is during a copy. */
  final boolean unreadable;

  static UnusablePlugin unreadable(String problem) {
    return new UnusablePlugin(List.of(problem), true);
  }

  UnusablePlugin(String problem) {
    this(List.of(problem));
  }

  UnusablePlugin(List<String> problems) {
    this(problems, false);
  }

  private UnusablePlugin(List<String> problems, boolean unreadable) {
    super(String.join("; ", problems));
    this.unreadable = unreadable;
    this.problems = List.copyOf(problems);
  }

  List<String> problems() {
    return problems;
  }
}

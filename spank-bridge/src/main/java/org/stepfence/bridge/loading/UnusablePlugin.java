package org.stepfence.bridge.loading;

import java.util.List;

/** A plugin cannot be loaded. Each problem names its cause and its fix. */
class UnusablePlugin extends Exception {
  private static final long serialVersionUID = 1;

  final transient List<String> problems;

  UnusablePlugin(String... problems) {
    super(String.join("; ", problems));
    this.problems = List.of(problems);
  }

  /** The file is absent or is no whole zip file, as during a copy. */
  static final class Unreadable extends UnusablePlugin {
    Unreadable(String problem) {
      super(problem);
    }
  }
}

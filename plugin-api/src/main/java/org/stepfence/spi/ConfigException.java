package org.stepfence.spi;

import java.util.List;

/** The config cannot be used. */
public final class ConfigException extends Exception {
  private static final long serialVersionUID = 1;

  private final transient List<String> problems;

  /** Each problem is one line: the origin, the value, the cause and the fix. */
  public ConfigException(List<String> problems) {
    super(
        problems.get(0)
            + (problems.size() == 1
                ? ""
                : " (and " + (problems.size() - 1) + " more; run 'stepfence check')"));
    this.problems = List.copyOf(problems);
  }

  public List<String> problems() {
    return problems;
  }
}

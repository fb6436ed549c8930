package org.stepfence.cli.output;

import java.util.List;

/** Ends a command. Each line names the action, the value, the cause and the fix. */
public final class Failure extends RuntimeException {
  private final Exit exit;
  private final List<String> lines;

  public Failure(Exit exit, String line) {
    this(exit, List.of(line));
  }

  public Failure(Exit exit, List<String> lines) {
    super(String.join("\n", lines));
    this.exit = exit;
    this.lines = lines;
  }

  /** For a job or step that is not here. */
  public static Failure noSuch(String action) {
    return new Failure(
        Exit.NOT_FOUND,
        "cannot "
            + action
            + ": no such job or step is fenced on this machine; 'stepfence status' lists those that are");
  }

  public Exit exit() {
    return exit;
  }

  public List<String> lines() {
    return lines;
  }
}

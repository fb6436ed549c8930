package org.stepfence.cli;

import java.util.List;

/** Ends a command. Each line names the action, the value, the cause and the fix. */
final class CommandException extends RuntimeException {
  private final Exit exit;
  private final List<String> lines;

  CommandException(Exit exit, String line) {
    this(exit, List.of(line));
  }

  CommandException(Exit exit, List<String> lines) {
    super(String.join("\n", lines));
    this.exit = exit;
    this.lines = lines;
  }

  /** For a job or step that is not here. */
  static CommandException noSuch(String action) {
    return new CommandException(
        Exit.NOT_FOUND,
        "cannot "
            + action
            + ": no such job or step is fenced on this machine; 'stepfence status' lists those that are");
  }

  Exit exit() {
    return exit;
  }

  List<String> lines() {
    return lines;
  }
}

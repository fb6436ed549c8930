package org.stepfence.cli;

import java.util.List;

/** The exit codes, which are public. */
enum Exit {
  OK(0, "Success."),
  FAILED(1, "The command failed, or found an error."),
  USAGE(2, "The command line is wrong."),
  NOT_FOUND(3, "There is no such job or step that you may see."),
  NOT_ROOT(4, "The command needs root, or without root the node service."),
  /** What a shell reports for a death by SIGPIPE, which a JVM ignores. */
  CLOSED_PIPE(141, "The reader of the output went away.");

  /** Ends a command with this code. */
  final class Early extends RuntimeException {
    final List<String> lines;
    final int exitCode = code;

    private Early(List<String> lines) {
      super(String.join("\n", lines));
      this.lines = lines;
    }
  }

  final int code;
  final String meaning;

  Exit(int code, String meaning) {
    this.code = code;
    this.meaning = meaning;
  }

  /** Each line names the action, the value, the cause and the fix. */
  Early because(String... lines) {
    return new Early(List.of(lines));
  }

  Early cannot(String action, String causeAndFix) {
    return because("cannot " + action + ": " + causeAndFix);
  }
}

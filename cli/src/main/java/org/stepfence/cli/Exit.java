package org.stepfence.cli;

/** The exit codes, which are public. */
enum Exit {
  OK(0),
  FAILED(1),
  USAGE(2),
  NOT_FOUND(3),
  NOT_ROOT(4),
  /** What a shell reports for a death by SIGPIPE, which a JVM ignores. */
  CLOSED_PIPE(141);

  private final int code;

  Exit(int code) {
    this.code = code;
  }

  int code() {
    return code;
  }
}

package org.stepfence.bridge.dispatch;

/** Ends the calls for one hook, with the outcome that the shim gets. */
final class Failure extends Exception {
  private static final long serialVersionUID = 1;

  private final transient Outcome outcome;
  private final boolean deliberate;

  Failure(Outcome outcome, boolean deliberate) {
    super(outcome.message(), null, false, false);
    this.outcome = outcome;
    this.deliberate = deliberate;
  }

  Outcome outcome() {
    return outcome;
  }

  /** Whether a plugin refused the job, which even an optional one may do. */
  boolean isRefusal() {
    return deliberate && outcome.verdict() == Outcome.Verdict.JOB_FAULT;
  }
}

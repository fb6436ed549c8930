package org.stepfence.cli.check;

/**
 * What one check found.
 *
 * @param message for a warning or an error, the cause and then the fix
 */
public record Finding(Topic check, Severity severity, String message) {
  public enum Severity {
    OK,
    /** Works as designed, but may surprise. */
    NOTE,
    SKIPPED,
    WARNING,
    ERROR
  }

  public enum Topic {
    CONFIG,
    SLURM,
    PLUGSTACK,
    SHIM,
    JVM,
    CDS,
    SERVICE,
    STATE,
    LEFTOVERS,
    CGROUPS,
    TREE,
    SWAP,
    LIMITS;

    Finding ok(String message) {
      return new Finding(this, Severity.OK, message);
    }

    Finding note(String message) {
      return new Finding(this, Severity.NOTE, message);
    }

    Finding skipped(String reason) {
      return new Finding(this, Severity.SKIPPED, reason);
    }

    Finding warning(String causeAndFix) {
      return new Finding(this, Severity.WARNING, causeAndFix);
    }

    Finding error(String causeAndFix) {
      return new Finding(this, Severity.ERROR, causeAndFix);
    }
  }

  /** For a node on which no job is fenced yet. */
  Finding onceEnforced() {
    String later = "once Enforce=yes: " + message;
    if (severity == Severity.ERROR) {
      return check.warning(later);
    }
    return check == Topic.LIMITS ? new Finding(check, severity, later) : this;
  }
}

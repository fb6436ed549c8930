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
    LIMITS
  }

  /** For a node on which no job is fenced yet. */
  Finding onceEnforced() {
    boolean fails = severity == Severity.ERROR;
    return fails || check == Topic.LIMITS
        ? new Finding(check, fails ? Severity.WARNING : severity, "once Enforce=yes: " + message)
        : this;
  }
}

package org.stepfence.api;

/** The hook for memory that has passed the site's {@code WarnAt} share of a limit. */
public interface MemoryWarning extends StepHook {
  /** The memory under that limit that cannot be reclaimed. */
  Size held();

  /** Which limit it is. */
  LimitKind limitKind();

  /** The size of that limit. */
  Size limit();
}

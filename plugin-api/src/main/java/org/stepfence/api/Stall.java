package org.stepfence.api;

import java.time.Duration;
import java.util.Optional;

/** The hook for a job that keeps reading files again which do not fit in its memory. */
public interface Stall extends StepHook {
  /** How long this has gone on. */
  Duration duration();

  /** Which limit is short, if known. */
  Optional<LimitKind> limitKind();

  /** The size of that limit. */
  Size limit();
}

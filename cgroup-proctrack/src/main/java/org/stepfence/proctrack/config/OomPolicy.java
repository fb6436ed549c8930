package org.stepfence.proctrack.config;

import java.util.Locale;

/** What ends when the kernel kills a process for memory, from the mildest to the strictest. */
public enum OomPolicy {
  PROCESS,
  TASK,
  STEP,
  JOB;

  public OomPolicy stricter(OomPolicy other) {
    return compareTo(other) >= 0 ? this : other;
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}

package org.stepfence.proctrack.config;

/** The values of {@code OnStall}: what happens when a step thrashes at its limit. */
public enum StallPolicy {
  NONE,
  WARN,
  JOB
}

package org.stepfence.proctrack.config;

/** The values of {@code Leftovers}: what happens to shared memory that jobs leave behind. */
public enum LeftoverPolicy {
  REPORT,
  REMOVE
}

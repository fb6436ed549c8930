package org.stepfence.proctrack.cgroup;

import java.util.Locale;

/** The controllers that we use. On v2 they share one hierarchy, and every cgroup can freeze. */
public enum Controller {
  MEMORY,
  CPUSET,
  FREEZER,
  PIDS;

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}

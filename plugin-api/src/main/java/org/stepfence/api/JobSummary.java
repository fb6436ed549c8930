package org.stepfence.api;

import java.time.Duration;
import java.util.Optional;

/** The hook for a job that has ended, summed up over all its steps and nodes. */
public interface JobSummary extends StepHook {
  /** How long the job ran. */
  Duration elapsed();

  /** How many nodes it had. */
  int nodeCount();

  /** How many of them gave no figures, or only some. A node that ran no step can be among them. */
  int silentNodeCount();

  /** What its fullest node needed, without file cache; empty if nothing was measured. */
  Optional<Size> need();

  /** What it asked for on that node, if known. */
  Optional<Size> asked();

  /** How many of its processes were killed for memory. */
  long kills();

  /** The option to run it with next time, such as {@code --mem=120M}, if one is safe. */
  Optional<String> advisedOption();

  /** How it ended. */
  default JobEnd end() {
    return JobEnd.UNKNOWN;
  }

  /**
   * Whether it and all its steps completed with no kill, no {@code --fence-signal} and no refused
   * process. Only then is its need all that the same work needs.
   */
  default boolean finishedWell() {
    return false;
  }

  /** Whether it got its {@code --fence-signal}. */
  default boolean wasSignalled() {
    return false;
  }

  /** Whether it read files again that its limit had pushed out of the cache. */
  default boolean readBack() {
    return false;
  }

  /** Whether {@code MaxProcesses} kept one of its processes or threads from starting. */
  default boolean reachedMaxProcesses() {
    return false;
  }
}

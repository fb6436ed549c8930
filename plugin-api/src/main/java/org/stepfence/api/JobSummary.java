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
}

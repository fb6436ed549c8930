package org.stepfence.proctrack.rules;

/** The values of {@code Tree}. */
public enum TreeChoice {
  AUTO,
  OWN,
  SLURM
}

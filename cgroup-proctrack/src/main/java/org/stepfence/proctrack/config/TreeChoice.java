package org.stepfence.proctrack.config;

/** The values of {@code Tree}. */
public enum TreeChoice {
  AUTO,
  OWN,
  SLURM
}

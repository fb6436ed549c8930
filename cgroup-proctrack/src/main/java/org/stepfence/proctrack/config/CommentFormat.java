package org.stepfence.proctrack.config;

/** {@code AdminComment}: what a job's record in Slurm gets at its end. */
public enum CommentFormat {
  NO,
  YES,
  JOBSTATS
}

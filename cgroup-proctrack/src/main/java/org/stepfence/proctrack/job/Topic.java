package org.stepfence.proctrack.job;

/** What a message to the job's output is about. Warnings never crowd out a kill. */
public enum Topic {
  KILL,
  WARNING
}

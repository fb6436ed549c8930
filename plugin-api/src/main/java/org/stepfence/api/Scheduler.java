package org.stepfence.api;

/** The scheduling policies of sched(7), without the prefix {@code SCHED_}. */
public enum Scheduler {
  OTHER,
  FIFO,
  RR,
  BATCH,
  IDLE
}

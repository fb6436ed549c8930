package org.stepfence.accounting.waste;

/** What the jobs in one row of a report have in common. */
public enum Grouping {
  USER,
  ACCOUNT,
  PARTITION,
  NAME
}

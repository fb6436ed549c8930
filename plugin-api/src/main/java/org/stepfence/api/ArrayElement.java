package org.stepfence.api;

/** A job's place in a job array. */
public record ArrayElement(long arrayJobId, long taskId) {}

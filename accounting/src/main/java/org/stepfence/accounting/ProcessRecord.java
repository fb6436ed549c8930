package org.stepfence.accounting;

/** A process, with the memory that it had in RAM. */
public record ProcessRecord(long pid, String name, long bytes) {}

package org.stepfence.lab;

import org.junit.jupiter.api.Tag;

/** A test of what the kernel enforces. */
@Tag("guest")
public abstract class GuestCase extends ClusterCase {}

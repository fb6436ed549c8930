package org.stepfence.lab;

import org.junit.jupiter.api.Tag;

/** A test that needs no cgroup: it runs at full speed, with {@code Enforce=no}. */
@Tag("native")
public abstract class NativeCase extends ClusterCase {}

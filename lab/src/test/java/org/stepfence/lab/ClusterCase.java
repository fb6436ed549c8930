package org.stepfence.lab;

import org.junit.jupiter.api.extension.ExtendWith;

/** A test on real Slurm. Name the class {@code *IT}, and run it with {@code lab/e2e}. */
@ExtendWith(ClusterExtension.class)
public abstract class ClusterCase {
  protected Cluster cluster;

  ClusterCase() {}
}

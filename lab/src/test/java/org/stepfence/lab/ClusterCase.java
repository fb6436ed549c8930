package org.stepfence.lab;

import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.extension.ExtendWith;

/** A test on real Slurm. Name the class {@code *IT}, and run it with {@code lab/e2e}. */
@ExtendWith(ClusterExtension.class)
public abstract class ClusterCase {
  protected Cluster cluster;

  private final AtomicInteger jobs = new AtomicInteger();

  ClusterCase() {}

  protected Job salloc(String options) {
    return salloc("alice", options);
  }

  protected Job salloc(String user, String options) {
    return new Job(cluster, user, "job" + jobs.incrementAndGet(), options);
  }
}

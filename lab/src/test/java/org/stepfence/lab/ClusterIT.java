package org.stepfence.lab;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class ClusterIT extends NativeCase {
  @Test
  void aHealthyJobRunsOnTwoNodesAndHearsNothing() {
    cluster.setup("nodes=2");
    Result job = cluster.alice("srun -N2 sh -c 'echo $USER $SLURMD_NODENAME'").succeeds();
    assertThat(job.lines()).containsExactlyInAnyOrder("alice node1", "alice node2");
    cluster.assertIdle();
  }
}

package org.stepfence.lab.faults;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.stepfence.lab.Result;

/** Whether a job's summary knows which nodes' figures it lacks, and what that costs slurmd. */
class LostFiguresIT extends FaultCase {
  private Result comment(String job) {
    cluster.awaitEndOf(job);
    return cluster.root("scontrol show job " + job).prints("AdminComment=stepfence v1");
  }

  @ParameterizedTest
  @ValueSource(strings = {"srun", "srun -N1 -n1 -w node2"})
  void aLastStepWhoseMessagesAreLostIsMissed(String srun) {
    cluster.setup("nodes=2");
    cluster.config("AdminComment=yes");
    String job = cluster.submit("-N2", "srun true; touch up; await go; " + srun + " true");

    cluster.root("await up && rm /run/stepfence/node1/jobs/" + job + "/*.sock").succeeds();
    release();

    comment(job).prints("missing=1");
  }

  @Test
  void aStepFromOutsideTheJobReachesItsScript() {
    cluster.setup("nodes=2");
    cluster.config("AdminComment=yes");
    String job = cluster.submit("-N2", "srun true; touch up; await go");

    cluster.alice("await up && srun -N2 --jobid=" + job + " true").succeeds();
    release();

    comment(job).neverPrints("missing=");
  }

  @Test
  void aHealthyJobMissesNothingAndEachStepSendsOneMessageFromEachOtherNode() {
    cluster.setup("nodes=4", "slurm=SlurmdDebug=debug3");
    cluster.config("AdminComment=yes");
    String job = cluster.submit("-N4", "for i in 1 2 3 4 5; do srun true; done");
    comment(job).neverPrints("missing=");

    assertThat(
            cluster
                .root("grep -c '_rpc_forward_data.*/jobs/" + job + "/' /var/log/slurm/node1.log")
                .output())
        .isEqualTo(Integer.toString(5 * 3));

    comment(cluster.submit("-N4", "srun true; srun -N2 -r2 true; srun -N1 -r1 true"))
        .neverPrints("missing=");
  }
}

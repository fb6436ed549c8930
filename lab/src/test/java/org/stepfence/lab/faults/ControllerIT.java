package org.stepfence.lab.faults;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.stepfence.lab.Result;

/**
 * Partition, account and QOS come from the controller: once per job and node, and with a deadline.
 */
class ControllerIT extends FaultCase {
  private static final String CALLS =
      "sdiag | grep -oP 'REQUEST_JOB_INFO_SINGLE.* count:\\K\\d+' || echo 0";

  private int calls() {
    return Integer.parseInt(cluster.root(CALLS).output());
  }

  @Test
  void theRecordIsFetchedOncePerJobAndOnlyIfARuleAsksAndCannotBeForged() {
    String threeSteps =
        "sbatch -Q -p grid -n3 -o out --wrap 'for i in 1 2 3; do SLURM_JOB_PARTITION=batch srun -Q -n1 --exact %s & done; wait; touch $SLURM_JOB_ID.done'"
            .formatted(PRINT_LIMIT);
    int before = calls();
    cluster.alice(threeSteps).succeeds();
    cluster.awaitEmptyQueue();
    int bySlurmItself = calls() - before;
    cluster.config("Partition=grid JobMemoryCapPerNode=77");
    before = calls();

    cluster.alice(threeSteps).succeeds();

    cluster.awaitEmptyQueue();
    assertThat(cluster.root("cat out").lines()).containsExactly("77", "77", "77");
    assertThat(calls() - before).isEqualTo(bySlurmItself + 1);
  }

  @Test
  void eachNodeLearnsItsOwnShareOfTheCpus() {
    cluster.setup("nodes=2");
    cluster.config("JobMemoryCapTotal=300");

    Result job =
        cluster.alice("srun -Q -N2 -n3 -m cyclic sh -c 'echo $SLURMD_NODENAME $STEPFENCE_JOB_MEM'");

    assertThat(job.succeeds().lines())
        .containsExactlyInAnyOrder("node1 200", "node1 200", "node2 100");
  }

  private void launchWithout(String fault, String repair) throws IOException, InterruptedException {
    cluster.config("Partition=batch JobMemoryCapPerNode=77");
    shimArgument("deadline=6");
    installGate();
    holdBefore("task_post_fork", "sbatch -Q -o out --wrap true");

    cluster.root(fault + "; touch go").succeeds();
    try {
      cluster.await(
          "grep -q \"cannot get the job's record from the controller\" /var/log/slurm/node1.log");
    } finally {
      cluster.root(repair).succeeds();
    }

    cluster.await("scontrol ping");
    cluster.assertIdle();
  }

  @Test
  void aSilentControllerHoldsNoLaunchPastItsDeadlineAndDrainsNoNode()
      throws IOException, InterruptedException {
    launchWithout(
        "kill -STOP $(lab-daemon pid slurmctld)", "kill -CONT $(lab-daemon pid slurmctld)");
  }

  @Test
  void norDoesOneThatIsDown() throws IOException, InterruptedException {
    launchWithout("lab-daemon stop slurmctld", "lab-daemon start slurmctld");
  }
}

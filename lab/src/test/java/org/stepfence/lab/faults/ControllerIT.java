package org.stepfence.lab.faults;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.stepfence.lab.Cluster;
import org.stepfence.lab.Result;
import org.stepfence.lab.Running;

/**
 * Partition, account and QOS come from the controller: once per job and node, and with a deadline.
 */
class ControllerIT extends FaultCase {
  private static final String STOP = "kill -STOP $(lab-daemon pid slurmctld)";
  private static final String CONTINUE = "kill -CONT $(lab-daemon pid slurmctld)";

  private int calls() {
    return cluster.calls("JOB_INFO_SINGLE");
  }

  @Test
  void theRecordIsFetchedOncePerJobAndOnlyIfARuleAsksAndCannotBeForged() {
    String threeSteps =
        "sbatch -Q -p grid -n3 -o out --wrap 'for i in 1 2 3; do SLURM_JOB_PARTITION=batch srun -Q -n1 --exact %s & done; wait; touch $SLURM_JOB_ID.done'"
            .formatted(PRINT_LIMIT);
    // Or the service may ask about earlier tests' jobs while we count.
    cluster.root("stepfence sweep").succeeds();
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
    switchHost("embedded"); // Without the service, a node has only its part of a total.
    cluster.config("JobMemoryCapTotal=300");
    int before = cluster.calls("JOB_ALLOCATION_INFO");

    Result job =
        cluster.alice("srun -Q -N2 -n3 -m cyclic sh -c 'echo $SLURMD_NODENAME $STEPFENCE_JOB_MEM'");

    assertThat(job.succeeds().lines())
        .containsExactlyInAnyOrder("node1 200", "node1 200", "node2 100");
    assertThat(cluster.calls("JOB_ALLOCATION_INFO") - before).as("the compact call").isEqualTo(2);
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

    cluster.awaitController();
    cluster.assertIdle();
  }

  @Test
  void aSilentControllerHoldsNoLaunchPastItsDeadlineAndDrainsNoNode()
      throws IOException, InterruptedException {
    launchWithout(STOP, CONTINUE);
  }

  @Test
  void norDoesOneThatIsDown() throws IOException, InterruptedException {
    launchWithout("lab-daemon stop slurmctld", "lab-daemon start slurmctld");
  }

  @Test
  void withoutTheServiceATotalIsDividedAmongTheComponentsOfAHeterogeneousJob() {
    cluster.setup("nodes=2", "slurm=SchedulerParameters=batch_sched_delay=0,bf_interval=1");
    switchHost("embedded");
    cluster.config("JobMemoryCapTotal=300");

    Result job = cluster.alice("srun -Q -l -n2 %1$s : -n1 %1$s".formatted(PRINT_LIMIT));

    assertThat(job.succeeds().lines()).containsExactlyInAnyOrder("0: 200", "1: 200", "2: 100");
  }

  @Test
  void theComponentsOfAStepCountTheirRanksOnFromEachOther() {
    cluster.setup("nodes=2", "slurm=SchedulerParameters=batch_sched_delay=0,bf_interval=1");
    String step =
        "srun -Q -l --fence-task-mem=50,40,30 -N1 -n2 %1$s : -N1 -n1 %1$s"
            .formatted("printenv STEPFENCE_TASK_MEM");

    for (String job : List.of("", "salloc -Q -N2 --ntasks-per-node=2 ")) {
      assertThat(
              cluster
                  .alice(job + (job.isEmpty() ? step : "sh -c '" + step + "'"))
                  .succeeds()
                  .lines())
          .containsExactlyInAnyOrder("0: 50", "1: 40", "2: 30");
    }
  }

  @Test
  void aRequeuedJobGetsTheRulesOfItsNewPartitionOnEveryNode() {
    cluster.setup(
        "nodes=2",
        "slurm=AuthInfo=cred_expire=6;SchedulerParameters=batch_sched_delay=0,sched_interval=1");
    cluster.config("Partition=grid JobMemoryCapPerNode=77");
    String script =
        "srun -Q " + PRINT_LIMIT + " >part; mv part run${SLURM_RESTART_COUNT:-0}; await end";
    String job =
        cluster.alice("sbatch --parsable --requeue -N2 --wrap " + Cluster.quote(script)).output();
    cluster.root("await run0; scontrol requeuehold " + job).succeeds();
    cluster.await("[[ $(squeue -h -o %T) == PENDING ]]");

    // Slurm can refuse the update for a moment after a requeue.
    cluster.await("scontrol update JobId=" + job + " Partition=grid");
    cluster.root("scontrol release " + job).succeeds();
    cluster.root("await run1").succeeds();

    assertThat(cluster.root("cat run0 run1").lines()).containsExactly("200", "200", "77", "77");
  }

  /** Holds the launch until the controller is stopped. The repair is the caller's. */
  private Running launchWithTheControllerStopped(String command)
      throws IOException, InterruptedException {
    installGate();
    Running step = holdBefore("task_post_fork", command);
    cluster.root(STOP + "; touch go").succeeds();
    return step;
  }

  @Test
  void oneSlowAnswerFailsNoJob() throws IOException, InterruptedException {
    cluster.setup("slurm=MessageTimeout=3");
    cluster.config("Partition=batch JobMemoryCapPerNode=77");
    try {
      launchWithTheControllerStopped("sbatch -Q -o out --wrap '" + PRINT_LIMIT + "'");
      // The first call has timed out once a second one waits.
      cluster.await("(($(ss -Hltn sport = 6817 | cut -c7-14) >= 2))");
    } finally {
      cluster.root(CONTINUE).succeeds();
    }

    cluster.assertIdle();
    assertThat(cluster.root("cat out").lines()).last().isEqualTo("77");
  }

  @Test
  void aJobThatIsOnlyWatchedRunsThoughTheControllerIsSilent()
      throws IOException, InterruptedException {
    cluster.config("Partition=grid Enforce=yes");
    shimArgument("deadline=3");
    Running step;
    try {
      step = launchWithTheControllerStopped("srun -Q sh -c 'echo ran; await end'");
      step.awaitOutput("ran");
    } finally {
      cluster.root(CONTINUE).succeeds();
    }

    cluster.await("test -s /run/stepfence/node1/shim/$(squeue -h -o %i).record");
    cluster.root("touch end");
    assertThat(step.finish().succeeds().output()).isEqualTo("ran");
  }

  @Test
  void oneThatOnlyClaimsToBeIsEndedOnceTheControllerAnswers()
      throws IOException, InterruptedException {
    shimArgument("deadline=3");
    String forged = "salloc -Q env SLURM_JOB_ACCOUNT=forged srun -Q sh -c 'echo ran; await never'";
    cluster.config("Partition=batch Enforce=yes", "Partition=batch Account=forged Enforce=no");
    Running step;
    try {
      step = launchWithTheControllerStopped(forged);
      step.awaitOutput("ran");
    } finally {
      cluster.root(CONTINUE).succeeds();
    }

    step.finish().fails().prints("this step is ended: it started without its limits");
  }
}

package org.stepfence.lab.cases;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.stepfence.lab.GuestCase;
import org.stepfence.lab.Lab;
import org.stepfence.lab.Result;

/** {@code --fence-retry-mem} under the settings of large sites. */
@Tag("rescue")
class RetryIT extends GuestCase {
  private static final String NOTE_RUN = "echo $SLURM_JOB_PARTITION $SLURM_MEM_PER_NODE >>runs; ";
  private static final String REQUEUE_ITSELF = "{ scontrol requeue $SLURM_JOB_ID; sleep 100; }";

  /** Slurm delays a requeued job by the life of a credential. */
  private void site(String slurmConf, String... settings) {
    String[] all = new String[settings.length + 1];
    System.arraycopy(settings, 0, all, 1, settings.length);
    all[0] =
        "slurm=AuthInfo=cred_expire="
            + (Lab.service() ? 10 : 30)
            + ";SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=2;"
            + slurmConf;
    cluster.setup(all);
  }

  private Result stateOf(String job) {
    return cluster.root("squeue -h -t all -O State:/,RestartCnt:/,MinMemory:/ -j " + job);
  }

  private List<String> runs() {
    return cluster.root("cat runs").lines();
  }

  /** A job that Slurm has ended may still be requeued. */
  private Result lastOutputOf(String job) {
    cluster.awaitEndOf(job);
    cluster.await("! ls /run/stepfence/requeues/[0-9]*");
    return outputOf(job);
  }

  @Test
  @Tag("slow")
  void aSizeThatSlurmSpreadsOverMoreCpusIsNotRepeatedAndTheOutputKeepsTheStory() {
    site("MaxMemPerCPU=100;DefMemPerCPU=50");
    String job =
        submit(
            "-c2 --mem-per-cpu=100 --fence-retry-mem=200,400",
            "echo $((SLURM_CPUS_ON_NODE * SLURM_MEM_PER_CPU)) >>runs; hog 500");
    cluster.await("grep -q 'hog 500 ok' batch.out || (($(wc -l <runs) > 3))");

    assertThat(runs()).containsExactly("200", "400", "800");
    assertThat(outputOf(job).told())
        .containsSubsequence(
            "run 1 ran out of memory with --mem-per-cpu=100M",
            "'hog' was killed",
            "run 2 ran out of memory with --mem-per-cpu=200M",
            "'hog' was killed",
            "run 3 has --mem-per-cpu=400M");
    stateOf(job).prints("COMPLETED/2/");
    assertThat(cluster.root("ls -A").lines()).containsExactly("batch.out", "runs");
  }

  @Test
  void aSizeIsComparedWithWhatTheJobAskedForAndMustFitTheCpusOfANode() {
    site("MaxMemPerCPU=100;DefMemPerCPU=50");
    String job = submit("-c2 --mem-per-cpu=200 --fence-retry-mem=150,200,800", "hog 500");

    Result output = lastOutputOf(job).prints("--mem-per-cpu=800M").neverPrints("to run with");
    if (isSlurm22()) {
      // It shows a running job's request only as divided, so the job is requeued to find out.
      stateOf(job).prints("CANCELLED/1/");
    } else {
      output.prints("Slurm rejects --mem-per-cpu=800M", "MaxMemPerCPU=100");
      stateOf(job).prints("OUT_OF_MEMORY/0/");
    }
  }

  @Test
  void aSiteThatHidesItsNodesRetriesUpToTheLimitOfTheWholeCluster() {
    site("PrivateData=nodes,partitions,jobs;MaxMemPerNode=300");
    String job = submit("--mem=60 --fence-retry-mem=130,400", NOTE_RUN + "hog 200");

    Result output = lastOutputOf(job);
    assertThat(runs()).containsExactly("batch 60", "batch 130");
    output.prints(
        "run 1 ran out of memory with --mem=60M",
        "'hog' was killed",
        "run 2 has --mem=130M",
        "Slurm rejects --mem=400M",
        "MaxMemPerNode=300");
    stateOf(job).prints("OUT_OF_MEMORY/1/130M");
  }

  @Test
  void aJobMovesToThatOneOfItsPartitionsWhichAllowsTheNextSize() {
    site("PartitionName=small Nodes=ALL MaxMemPerNode=150 PriorityTier=2");
    String job = submit("-p small,batch --mem=60 --fence-retry-mem=300", NOTE_RUN + "hog 200");

    lastOutputOf(job).prints("run 2 has --mem=300M", "hog 200 ok");
    assertThat(runs()).containsExactly("small 60", "batch 300");

    cluster.root("scontrol update PartitionName=grid MaxMemPerNode=200").succeeds();
    try {
      job = submit("-p small,grid --mem=60 --fence-retry-mem=300", "hog 200");
      lastOutputOf(job).prints("MaxMemPerNode=200", "is cancelled").neverPrints("to run with");
      stateOf(job).prints("CANCELLED/1/60M");
    } finally {
      cluster.root("scontrol update PartitionName=grid MaxMemPerNode=0").succeeds();
    }
  }

  @Test
  @Tag("slow")
  void aWholeArrayIsRetriedWithinItsUsersRateLimit() {
    assumeRateLimits();
    site("SlurmctldParameters=rl_enable,rl_bucket_size=40,rl_refill_period=60,rl_refill_rate=4");
    cluster.root(": >/var/log/slurm/slurmctld.log").succeeds();
    String array = submit("-a 1-12 -o out.%a --mem=60 --fence-retry-mem=130", NOTE_RUN + "hog 90");
    lastOutputOfArray(array);

    assertThat(stateOf(array).lines()).hasSize(12).containsOnly("COMPLETED/1/130M/");
    assertThat(cluster.root("grep -l 'run 2 has --mem=130M' out.*").lines()).hasSize(12);
    cluster.alice("squeue").succeeds();
    cluster
        .root("cat /var/log/slurm/slurmctld.log")
        .prints("setting min_memory")
        .neverPrints("limit exceeded by uid");
  }

  private void lastOutputOfArray(String array) {
    cluster.await("(($(wc -l <runs) >= 12))");
    cluster.awaitEndOf(array);
    cluster.await("! ls /run/stepfence/requeues/[0-9]*");
    cluster.awaitEndOf(array);
  }

  private void assumeRateLimits() {
    assumeTrue(!isSlurm22(), "rl_enable came with 23.02");
  }

  private boolean isSlurm22() {
    return cluster.root("sinfo -V").output().contains(" 22.");
  }

  @Test
  @Tag("slow")
  void aResizeThatIsHeldUpOutlastsTheStepAndTheServiceAndTheJobWaitsForIt() {
    assumeRateLimits();
    site("SlurmctldParameters=rl_enable,rl_bucket_size=6,rl_refill_period=86400,rl_refill_rate=1");
    try {
      String job = submit("--mem=60 --fence-retry-mem=130", NOTE_RUN + "await go; hog 90");
      cluster.alice("while timeout 5 squeue; do :; done; touch go").succeeds();
      cluster.await("squeue -h -o %T -j " + job + " | grep PENDING");
      if (Lab.service()) {
        cluster.root("systemctl kill -s KILL stepfence; systemctl restart stepfence").succeeds();
      }
      // Slurm's own delay is over once a job that was requeued later has run again.
      cluster
          .root("sbatch -W --mem=50 --wrap '[ $SLURM_RESTART_COUNT ] || " + REQUEUE_ITSELF + "'")
          .succeeds();
      stateOf(job).prints("PENDING/1/60M");
      cluster.root("cat batch.out").neverPrints("to run with");

      cluster.root("systemctl restart slurmctld").succeeds();
      lastOutputOf(job).prints("run 2 has --mem=130M", "hog 90 ok");
      assertThat(runs()).containsExactly("batch 60", "batch 130");
    } finally {
      cluster.restartSlurmInNextSetup();
    }
  }

  @Test
  @Tag("slow")
  void aJobThatEndsWhileTheControllerIsDownIsRetriedWhenItIsBack() {
    site("MessageTimeout=10");
    String job = submit("--mem=60 --fence-retry-mem=130", NOTE_RUN + "await go; hog 90");
    cluster.root("await runs; systemctl stop slurmctld; touch go").succeeds();
    try {
      cluster.await("grep -q 'Slurm has not' batch.out");
      if (Lab.service()) {
        cluster.root("systemctl stop stepfence; systemctl start slurmctld").succeeds();
        cluster.awaitEndOf(job);
        cluster.root("systemctl start stepfence").succeeds();
      }
    } finally {
      cluster.root("systemctl start slurmctld").succeeds();
    }

    cluster.awaitController();
    lastOutputOf(job).prints("run 1 ran out of memory with --mem=60M", "hog 90 ok");
    assertThat(runs()).containsExactly("batch 60", "batch 130");
  }

  @Test
  @Tag("slow")
  void theUsersLimitsHoldAndAJobThatTheyWouldKeepWaitingIsCancelled() {
    cluster.assumeAccounting();
    site("AccountingStorageEnforce=limits,qos", "accounting=yes");
    cluster.root("sacctmgr -i add account lab; sacctmgr -i add user alice account=lab");
    try {
      for (String limit : List.of("MaxTRESPerJob", "MaxTRESPerUser", "GrpTRES")) {
        cluster.root("rm -f runs; sacctmgr -i modify qos normal set " + limit + "=mem=100");
        cluster.await("scontrol show assoc_mgr flags=qos | grep -q mem=100");
        String job = submit("--mem=60 --fence-retry-mem=130", NOTE_RUN + "hog 90");

        lastOutputOf(job).prints("Slurm will not start it with --mem=130M", "is cancelled");
        stateOf(job).prints("CANCELLED/1/");
        assertThat(runs()).containsExactly("batch 60");
        cluster.root("sacctmgr -i modify qos normal set " + limit + "=mem=-1").succeeds();
      }
    } finally {
      cluster.root(
          "sacctmgr -i modify qos normal set"
              + " MaxTRESPerJob=mem=-1 MaxTRESPerUser=mem=-1 GrpTRES=mem=-1");
    }
  }
}

package org.stepfence.lab.cases;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.stepfence.lab.GuestCase;
import org.stepfence.lab.Lab;
import org.stepfence.lab.Result;

/** A signal before the kill, a retry with more memory, and an end to thrashing. */
@Tag("rescue")
class RescueIT extends GuestCase {
  private static final String GROWER =
      """
      import os, signal, sys, time
      held = []
      def save(number, frame):
          open("state." + os.environ["SLURM_PROCID"], "w").write(str(len(held)))
          os._exit(0)
      signal.signal(signal.SIGUSR1, save)
      start = time.monotonic()
      while True:
          if os.environ["SLURM_PROCID"] == sys.argv[1]:
              held.append(b"x" * (1 << 20))
          time.sleep(max(0, start + len(held) / 100 - time.monotonic()) if held else 0.2)
      """;

  /** Slurm delays a requeued job by the life of a credential. */
  @BeforeEach
  void twoNodes() {
    cluster.setup(
        "nodes=2",
        "slurm=AuthInfo=cred_expire="
            + (Lab.service() ? 10 : 30)
            + ";SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=2"
            + (Lab.ownTree() ? "" : ";PrologFlags=Contain"));
    cluster.write("grower.py", GROWER);
  }

  /** An emulated guest is too slow to requeue several jobs at once within their deadlines. */
  private String submitInTurn(String options, String script) {
    String job = submit(options, script);
    cluster.awaitEmptyQueue();
    return job;
  }

  private void savesItself(String options, int grower, int ranks) {
    Result step =
        cluster.alice(
            "rm -f state.*; srun --mem=300 --fence-signal=USR1@50% "
                + options
                + " python3 grower.py "
                + grower
                + " && cat state."
                + grower
                + " && echo && ls state.*");
    step.succeeds().neverPrints("killed");
    assertThat(step.told()).containsOnlyOnce("Sent SIGUSR1");
    assertThat(step.lines()).filteredOn(line -> line.startsWith("state.")).hasSize(ranks);
    assertThat(Integer.parseInt(step.find("^(\\d+)$"))).isBetween(120, 280);
  }

  @Test
  void aProgramThatGrowsFastSavesItsStateOnEveryNodeAndAScriptIsSignalledFromAnother() {
    savesItself("-N2", 1, 2);

    String script =
        "trap 'echo trapped; touch go' USR1; srun --fence-signal=B:USR1@50% -N1 -n1 -w node2 hog 120 go & wait; wait";
    Result job = sbatch("-N2 --mem=200", script).prints("trapped", "hog 120 ok");
    assertThat(job.told()).contains("node2").containsOnlyOnce("Sent SIGUSR1 to the batch script");
    sbatch("--mem=300 --fence-signal=B:USR1@50%", "exec python3 grower.py 0")
        .prints("Sent SIGUSR1")
        .neverPrints("killed");
  }

  @Test
  @Tag("slow")
  void itDoesSoTwentyTimesInTwenty() {
    for (int run = 0; run < 20; run++) {
      savesItself("", 0, 1);
    }
  }

  @Test
  void oneElementIsRequeuedOnceForKillsOnTwoNodesAndASizeThatSlurmRejectsEndsAnother() {
    cluster.root("scontrol update PartitionName=grid MaxMemPerNode=150").succeeds();
    try {
      String retry = "--mem=60 --fence-retry-mem=60,130,400 ";
      String array =
          submitInTurn(
              retry + "-a 1-2" + (Lab.service() ? "" : "%1") + " -N2 -o out.%a",
              "srun hog $((SLURM_ARRAY_TASK_ID * 70 - 50))");
      String forbidden =
          submitInTurn(retry + "-p grid -o out.grid --open-mode=append", "hog 200; true");
      String capped = submitInTurn(retry + "-o out.step", "srun --mem=30 hog 50");
      String once = submitInTurn(retry + "--no-requeue -o out.once", "hog 90");
      cluster.awaitEmptyQueue();

      String restarts =
          "scontrol -o show job %s | grep -oP 'JobState=\\S+|Restarts=\\d+|MinMemoryNode=\\S+' | xargs";
      cluster
          .root(restarts.formatted(array + "_1"))
          .prints("JobState=COMPLETED Restarts=0 MinMemoryNode=60M");
      cluster
          .root(restarts.formatted(array + "_2"))
          .prints("JobState=COMPLETED Restarts=1 MinMemoryNode=130M");
      cluster
          .root("cat out.2")
          .prints(
              "run 2 has --mem=130M, which --fence-retry-mem gives a job that ran out of memory",
              "hog 90 ok");
      cluster
          .root(restarts.formatted(forbidden))
          .prints("JobState=OUT_OF_MEMORY Restarts=1 MinMemoryNode=130M");
      cluster
          .root(
              "tail -n 400 "
                  + Records.FILE
                  + " | grep -F '\""
                  + array
                  + "_2\",\"step\":\"batch\"' | tail -n 1")
          .prints("\"restarts\":1")
          .neverPrints("\"restarts\":0");
      cluster
          .root("cat out.grid")
          .prints(
              "ran out of memory with --mem=60M, and is requeued to run with --mem=130M",
              "Slurm rejects --mem=400M");
      cluster
          .root(restarts.formatted(capped) + "; cat out.step")
          .prints("Restarts=0", "would not raise the step's limit");
      cluster
          .root(restarts.formatted(once) + "; cat out.once")
          .prints("JobState=OUT_OF_MEMORY Restarts=0", "submit it with --requeue");
    } finally {
      cluster.root("scontrol update PartitionName=grid MaxMemPerNode=0").succeeds();
    }
  }

  @Test
  void aJobThatThrashesIsWarnedOrRetriedAndOnePassOverALargeFileIsNeither() {
    cluster.config("OnStall=job", "Partition=grid OnStall=warn");
    cluster.alice("truncate -s 120M mapped warned; truncate -s 1500M large").succeeds();
    sbatch("--mem=48", "cat large >/dev/null; echo read").prints("read").neverPrints("thrashing");

    String retried =
        submit(
            "--mem=48 --fence-retry-mem=160 --open-mode=append",
            "reread mapped $((SLURM_RESTART_COUNT ? 1 : 300))");
    String warned = submit("--mem=48 -p grid -o out.warned", "reread warned 300");
    cluster.await("grep -q thrashing out.warned");
    assertThat(
            cluster
                .root("cat out.warned /run/stepfence/*/jobs/" + warned + "/job")
                .prints("Ask for more", "mark.THRASHING.batch")
                .told())
        .containsOnlyOnce("thrashing");
    cluster.alice("scancel " + warned).succeeds();
    if (Lab.v1()) {
      cluster.await("grep -q thrashing batch.out");
      cluster
          .root("cat batch.out; squeue -h -o %T -j " + retried)
          .prints("RUNNING")
          .neverPrints("OnStall=job");
      return;
    }

    outputOf(retried)
        .prints("thrashing: for", "OnStall=job", "requeued to run with --mem=160M", "reread ok");
    assertThat(cluster.endOf(retried)).containsExactly("COMPLETED 0:0");
  }

  @Test
  void aJobThatRunsOutOfMemoryWhileItIsCancelledStaysCancelled() {
    String job =
        submit(
            "--mem=60 --fence-retry-mem=200",
            "trap 'hog 90; sleep 1' TERM; touch up; sleep 300 & wait");
    cluster.alice("await up; scancel " + job).succeeds();
    outputOf(job).prints("no retry with --fence-retry-mem, since the job has been cancelled");
    cluster.root("scontrol show job " + job).prints("JobState=CANCELLED", "Restarts=0");
  }
}

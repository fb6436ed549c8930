package org.stepfence.lab.cases;

import static org.assertj.core.api.Assertions.assertThat;

import org.stepfence.lab.Cluster;
import org.stepfence.lab.Result;

/** The soak's batch jobs, which alice submits one after another. */
final class SoakJobs {

  private final Cluster cluster;
  private final SoakTally tally;

  SoakJobs(Cluster cluster, SoakTally tally) {
    this.cluster = cluster;
    this.tally = tally;
  }

  void array(int greedy) {
    String id =
        run(
            "-a 0-2%2 --mem 50 -o %A_%a.out",
            "hog $((SLURM_ARRAY_TASK_ID == " + greedy + " ? 80 : 5))");
    for (int element = 0; element < 3; element++) {
      String job = id + "_" + element;
      Result output = outputOf(job);
      if (wasLost(output)) {
        continue;
      }
      if (element == greedy) {
        Blamed.JOB.forKillIn(output).prints("job " + job);
        tally.count("kills told");
      } else {
        assertThat(output.prints("hog 5 ok").told()).isEmpty();
      }
      assertThat(cluster.endOf(job))
          .as("%s", output)
          .containsExactly(element == greedy ? TwoNodeCase.OUT_OF_MEMORY : "COMPLETED 0:0");
      tally.count("array elements");
    }
  }

  void killOnTheSecondNode() {
    String id = run("-N2 --mem 50 -o %j.out", "srun sh -c 'exec hog $((SLURM_NODEID ? 80 : 5))'");
    Result output = outputOf(id);
    if (!wasLost(output)) {
      Blamed.JOB.forKillIn(output).prints("node2", "hog 5 ok");
      assertThat(cluster.endOf(id)).as("%s", output).containsExactly("FAILED 1:0");
      tally.count("kills told");
      tally.count("jobs on two nodes");
    }
  }

  void retry() {
    String id = run("--mem 50 --fence-retry-mem=120 --open-mode=append -o %j.out", "hog 80");
    Result output = outputOf(id);
    if (!wasLost(output)) {
      Blamed.JOB.forKillIn(output).prints("run 2 has --mem=120M", "hog 80 ok");
      assertThat(cluster.endOf(id)).as("%s", output).containsExactly("COMPLETED 0:0");
      tally.count("kills told");
      tally.count("retries");
    }
  }

  /** Slowly, since each question costs an emulated guest as much as a launch. */
  private String run(String options, String script) {
    String id = cluster.submit(options, script);
    // A job that has ended is still requeued if its retry was held up.
    String open = "compgen -G '/run/stepfence/requeues/" + id + ".*' || squeue -h -o %i -j " + id;
    cluster.root("while [[ $(" + open + ") ]]; do sleep 5; done").succeeds();
    return id;
  }

  private Result outputOf(String job) {
    return cluster.root("cat " + job + ".out").succeeds();
  }

  private boolean wasLost(Result output) {
    boolean lost = output.output().contains("launch failed");
    if (lost) {
      output.neverPrints("node service").neverPrints("spank");
      System.out.println("lost: " + output);
      tally.count("jobs that slurmd lost");
    }
    return lost;
  }
}

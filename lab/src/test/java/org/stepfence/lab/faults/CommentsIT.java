package org.stepfence.lab.faults;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.stepfence.lab.Cluster;
import org.stepfence.lab.Lab;
import org.stepfence.lab.Result;

/**
 * {@code AdminComment}: who writes it and when, at what cost. A native cluster measures no memory.
 */
class CommentsIT extends FaultCase {
  private String submit(String options, String script) {
    return cluster
        .alice("sbatch --parsable -o out " + options + " --wrap " + Cluster.quote(script))
        .succeeds()
        .output();
  }

  private String commentOf(String job) {
    return cluster.root("sacct -nXP -o AdminComment -j " + job).succeeds().output();
  }

  /** For some seconds, Slurm 22.05 lists a very short job as root's. */
  private void awaitComment(String job) {
    cluster.await("sacct -nXP -o User,AdminComment -j " + job + " | grep -q '^alice|.'");
  }

  /** Slurm signals all that a step's own JVM has started, as soon as such a job ends. */
  @Test
  void noJobOfSrunsOwnLosesItsComment() {
    cluster.assumeAccounting();
    cluster.setup("nodes=2", "accounting=yes", "host=service");
    switchHost("embedded");
    cluster.config("AdminComment=yes");

    cluster.alice("for i in $(seq 30); do srun -Q -N2 --mem=300 -J brief true; done").succeeds();

    cluster.await("[ $(sacct -anXP --name brief -o AdminComment | grep -c '^stepfence v1') = 30 ]");
  }

  @Test
  void eachRunOfARequeuedJobHasItsOwnComment() {
    cluster.assumeAccounting();
    cluster.setup("accounting=yes", "host=service", "slurm=AuthInfo=cred_expire=5");
    switchHost(Lab.HOST);
    cluster.config("AdminComment=yes");
    String job = submit("--mem=300", "[ $SLURM_RESTART_COUNT ] || { touch up; sleep 600; }");
    cluster.root("await up && scontrol requeue " + job).succeeds();

    String runs = "sacct -DnXP -o State,AdminComment -j " + job;
    cluster.await(runs + " | grep -q '^COMPLETED|stepfence'");
    assertThat(cluster.root(runs).lines())
        .hasSize(2)
        .first()
        .asString()
        .matches("REQUEUED.stepfence v1 .* end=requeued .*");
    cluster.alice("stepfence report " + job).succeeds().prints("COMPLETED");
  }

  @Test
  void everyWayOfEndingLeavesACommentButAnothersTextStays() {
    cluster.assumeAccounting();
    cluster.setup("nodes=2", "accounting=yes", "host=service");
    switchHost(Lab.HOST);
    cluster.config("AdminComment=yes");
    // The database may have earlier tests' jobs.
    String since = "--since " + cluster.root("sleep 1; date +%FT%T").succeeds().output();
    String ours =
        "stepfence v1 need=unknown limit=300M asked=300M nodes=2 all_need=0M all_asked=0M end=completed advice=unknown";
    String array =
        submit(
            "-a 1-2 -N2 --mem=300",
            "srun true; touch up.$SLURM_ARRAY_TASK_ID; await go.$SLURM_ARRAY_TASK_ID");
    String noted = submit("--mem=300", "touch up.3; await go.2");
    cluster
        .root(
            "await up.1; await up.2; await up.3; scontrol update JobId="
                + noted
                + " AdminComment='ticket 7'; touch go.2")
        .succeeds();

    awaitComment(array + "_2");
    assertThat(commentOf(array + "_2")).isEqualToIgnoringCase(ours);
    assertThat(cluster.root("scontrol show job " + array + "_1").output())
        .doesNotContain("AdminComment");
    cluster.alice("scancel " + array + "_1").succeeds();
    awaitComment(array + "_1");
    assertThat(commentOf(array + "_1"))
        .isEqualToIgnoringCase(ours.replace("completed", "cancelled"));
    awaitComment(noted);
    assertThat(commentOf(noted)).isEqualTo("ticket 7");

    for (String host : List.of("embedded", "service")) {
      switchHost(host);
      // The name must not pass for a row of sacct's.
      String job =
          cluster
              .alice("srun -Q -N2 --mem=300 -J $'a|b\\n1|2' printenv SLURM_JOB_ID")
              .succeeds()
              .lines()
              .get(0);
      awaitComment(job);
      assertThat(commentOf(job)).isEqualToIgnoringCase(ours);
      cluster
          .alice("stepfence report " + job)
          .succeeds()
          .prints("from Slurm's accounting", "on 2 nodes");
      cluster.start("bob", "stepfence report " + job).finish().fails().neverPrints("nodes");
    }
    cluster
        .root("stepfence report --by partition " + since)
        .succeeds()
        .prints("4 jobs", "Slurm's accounting", "batch");
    cluster.start("bob", "stepfence report " + since).finish().succeeds().prints("0 jobs");
  }

  @Test
  void aSummaryCostsTheControllerTheSameWhateverTheJobsNodesAndSteps() {
    cluster.setup("nodes=32");
    cluster.config("AdminComment=yes");
    List<Integer> costs = new ArrayList<>();
    for (int[] nodesAndSteps : new int[][] {{1, 1}, {32, 1}, {32, 6}}) {
      // Half a minute after its start the service sweeps, with a call that is not the summary's.
      if (Lab.service()) {
        cluster.root("lab-daemon stop stepfence && lab-daemon start stepfence").succeeds();
      }
      int before = cluster.calls("JOB_INFO_SINGLE|JOB_INFO|UPDATE_JOB|JOB_NOTIFY");
      String script = "for i in $(seq " + nodesAndSteps[1] + "); do srun true; done";
      String job = submit("-N" + nodesAndSteps[0], script);
      // Waiting by squeue would count too.
      cluster.await(
          "grep -qE '_job_complete: JobId=" + job + " done' /var/log/slurm/slurmctld.log");
      costs.add(cluster.calls("JOB_INFO_SINGLE|JOB_INFO|UPDATE_JOB|JOB_NOTIFY") - before);
      Result shown =
          cluster
              .root("scontrol show job " + job)
              .prints("AdminComment=stepfence v1")
              .neverPrints("missing=");
      assertThat(shown.output().contains("nodes=32")).isEqualTo(nodesAndSteps[0] == 32);
      assertThat(cluster.root("ls /run/stepfence/node*/jobs/" + job + "/tally_* | wc -l").lines())
          .last()
          .isEqualTo(Integer.toString(nodesAndSteps[0] - 1));
    }

    assertThat(costs).containsOnly(costs.get(0));
    assertThat(costs.get(0)).isBetween(2, 3);
  }
}

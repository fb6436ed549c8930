package org.stepfence.lab.cases;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.stepfence.lab.Hogs;
import org.stepfence.lab.Job;
import org.stepfence.lab.Result;

/** {@code JobMemoryCapTotal} as the sum of a job's nodes. */
class TotalCapIT extends TwoNodeCase {
  private static final String TWO_NODES = "-N2 -n2 -c2 --mem 1000";

  @Test
  void oneNodeMayHoldMostOfItButTheSumMayNotPassIt() {
    assumeService();
    cluster.config("JobMemoryCapTotal=600M");
    Job job = salloc(TWO_NODES);
    Hogs small = job.hogs("small", 1, "-N1 -w node2 --overlap", 40).holding();
    job.run("srun -N1 -n1 -w node1 --overlap hog 400 4").succeeds().neverPrints("killed");
    small.survive();

    Hogs lesser = job.hogs("lesser", 1, "-N1 -w node2 --overlap", 320).holding();
    Result told = job.run("srun -N1 -n1 -w node1 --overlap hog 400 5").fails();

    Blamed.SITE_CAP.forKillIn(told).prints("node1: job", "JobMemoryCapTotal=600M");
    assertThat(Long.parseLong(told.find("the job held (\\d+) MiB on its nodes together")))
        .isBetween(600L, 760L);
    lesser.survive();
  }

  @Test
  @Tag("slow")
  void nodesWithinTheirPartsAskNobodyAndOneThatIsCutOffFallsBackToItsPart() {
    assumeService();
    cluster.config("JobMemoryCapTotal=600M");
    Job job = salloc(TWO_NODES);
    Hogs within = job.hogs("within", 2, "-N2 --overlap", 200).holding();
    int calls = cluster.calls("JOB_INFO_SINGLE|JOB_INFO");
    String slurmd2 = "$(systemctl show -P MainPID slurmd2)";
    cluster.root("kill -STOP " + slurmd2).succeeds();
    try {
      // Connections to a slurmd that is stopped would wait in its queue.
      assertThat(cluster.root("sleep 4; ss -Hltn sport = 6822").find("LISTEN +(\\d+)"))
          .isEqualTo("0");
      assertThat(cluster.calls("JOB_INFO_SINGLE|JOB_INFO")).isEqualTo(calls);

      job.start("srun -N1 -n1 -w node1 --overlap hog 180 100");
      within.srun().awaitOutput("since another node of the job does not answer, this node's part");
    } finally {
      cluster.root("kill -CONT " + slurmd2);
    }
    within.release();
  }

  @Test
  @Tag("slow")
  void aNodeWithoutTheServiceIsHeldToItsPart() {
    twoNodesWith("host=embedded");
    cluster.config("JobMemoryCapTotal=600M");

    cluster
        .alice("srun " + TWO_NODES + " hog 400")
        .fails()
        .prints("the site's cap of 300 MiB", "without the node service, this node's part");
  }
}

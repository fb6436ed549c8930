package org.stepfence.lab.cases;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.stepfence.lab.Lab;
import org.stepfence.lab.Result;

/** Users see their own jobs, by the names that they know, and nobody else's. */
@Tag("advice")
class OwnJobsIT extends TwoNodeCase {
  private Result bob(String command) {
    return cluster.start("bob", command).finish();
  }

  @Test
  void aUserSeesAnArrayOnItsNodeAndFromAfarAndAnotherUserSeesNothingOfIt() {
    cluster.config("UserMemoryQuota=2G");
    String array =
        submit(
            "-a 1-2 -N2 -J secret --mem=200",
            "srun sh -c 'exec hog -r held.$SLURM_ARRAY_TASK_ID.$SLURM_NODEID 30 go'");
    cluster.root("await held.1.0; await held.1.1; await held.2.0; await held.2.1").succeeds();

    if (Lab.service()) {
      cluster
          .alice("stepfence status")
          .succeeds()
          .prints("job " + array + "_1", "job " + array + "_2", "30 MiB");
    }
    Result afar = cluster.alice("stepfence status --all-nodes -j " + array + "_1").succeeds();
    afar.prints("node node1", "node node2", "step batch", "30 MiB").neverPrints(array + "_2");
    bob("SLURM_STEPFENCE_STATUS=0 srun --jobid=" + array + " --overlap -n1 /bin/cat </dev/null")
        .fails()
        .neverPrints("status 1");

    cluster.root("touch go").succeeds();
    cluster.awaitEmptyQueue();
    reportOn(array)
        .succeeds()
        .prints("job " + array + "_2 step 0", "for 2 jobs", "which covers all 2")
        .neverPrints("'cat'");
    bob("stepfence report " + array).fails().neverPrints("MiB");
  }

  @Test
  void aUserCannotPutFiguresIntoAnotherJobsSummary() {
    String job =
        submit(
            "-N2 --mem=300 --fence-report",
            "srun hog 10; echo $SLURM_STEPFENCE_SUMMARY >part; mv part gatherer; await go");
    cluster.root("await gatherer").succeeds();
    String forge =
        "salloc -Q -N1 -w node2 --mem=300 sh -c 'for v in $(cat gatherer) $SLURM_JOB_ID:batch:node1:true; do"
            + " SLURM_STEPFENCE_SUMMARY=$v SLURM_JOB_ID_PACK_GROUP_0=%s SLURM_JOB_ID_PACK_GROUP_1=$SLURM_JOB_ID srun hog 120; done'";

    bob(forge.formatted(job)).succeeds();
    cluster.root("touch go").succeeds();

    assertThat(Integer.parseInt(outputOf(job).find("ask for --mem=(\\d+)M"))).isLessThan(70);
  }

  @Test
  @Tag("slow")
  void aComponentOfAHeterogeneousJobIsFoundByItsName() {
    cluster.alice("srun -Q --mem=100 hog 5 : --mem=200 hog 40").succeeds();
    cluster.awaitEmptyQueue();
    String name =
        cluster.root("grep -o '[0-9]*+1' " + Records.FILE + " | tail -n 1").succeeds().output();

    cluster
        .root("stepfence report " + name)
        .succeeds()
        .prints("job " + name + ": memory report", "200 MiB")
        .neverPrints("100 MiB");
  }
}

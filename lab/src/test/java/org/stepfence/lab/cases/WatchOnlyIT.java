package org.stepfence.lab.cases;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.stepfence.lab.GuestCase;
import org.stepfence.lab.Hogs;
import org.stepfence.lab.Lab;
import org.stepfence.lab.Result;

/** A day under {@code Enforce=no} shows what enforcing would do. */
@Tag("watch-only")
class WatchOnlyIT extends GuestCase {
  @Test
  void jobsThatWouldHaveBeenKilledOrRefusedRunAndAreNamedWithTheRule() {
    assumeFalse(Lab.ownTree(), "without Slurm's cgroups there is nothing to read");
    // Slurm allows swap here, but the guest has none.
    cluster.setup("cgroup=AllowedSwapSpace=100");
    cluster.config("Enforce=no", "JobMemoryCapPerNode=100M", "UserMemoryQuota=120M");
    cluster.root("rm -f " + Records.FILE + "*").succeeds();

    Result over =
        cluster.alice("srun --mem=400 sh -c 'echo job $SLURM_JOB_ID; exec hog 150'").succeeds();
    Hogs steady = hog("alice", "steady", "--mem=400", 70);
    // Its sleep is the time in which the steady job is sampled.
    Result refused =
        cluster
            .alice(
                "srun --mem=400 --fence-min-task-mem=200 sh -c 'echo job $SLURM_JOB_ID; sleep 2'")
            .succeeds();

    Result grower =
        cluster.alice("srun --mem=400 sh -c 'echo job $SLURM_JOB_ID; exec hog 70 3'").succeeds();
    assertThat(steady.fence().stepMemory()).isEqualTo(400);
    steady.survive();
    cluster.awaitEmptyQueue();

    String killed = over.prints("hog 150 ok").find("job (\\d+)");
    assertThat(cluster.root("stepfence report --since 1h").succeeds().lines())
        .anyMatch(line -> line.matches("alice +4 .*"))
        .contains(
            "With Enforce=yes, JobMemoryCapPerNode=100M would have killed 1 job: " + killed,
            "With Enforce=yes, UserMemoryQuota=120M would have killed 1 job: "
                + grower.find("job (\\d+)"),
            "With Enforce=yes, --fence-min-task-mem would have refused 1 job: "
                + refused.find("job (\\d+)"));
  }
}

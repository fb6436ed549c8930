package org.stepfence.lab.packaging;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.stepfence.lab.Fence;
import org.stepfence.lab.GuestCase;
import org.stepfence.lab.Hogs;
import org.stepfence.lab.Job;

/** Slurm 26.05 can lower a running job's memory. It rewrites its cgroups, and fires no hook. */
@Tag("limits")
class LoweredMemoryIT extends GuestCase {
  @Test
  void theCapOutlastsAFigureAboveItAndAFigureBelowItIsNeverUndone() {
    assumeTrue(System.getProperty("lab.slurm") != null, "needs Slurm 26.05: give --slurm=PREFIX");
    cluster.setup("tree=slurm", "slurm=PrologFlags=Contain");
    cluster.config("JobMemoryCapPerNode=600");
    Job job = salloc("--mem 1000");
    Hogs hogs = job.hogs("first", 1, "--overlap", 20).holding();
    String jobLimit = "$(cat " + hogs.fence().jobFolder() + "/memory.max)";
    assertThat(hogs.fence().jobMemory()).isEqualTo(600);

    lower(job, 800);
    cluster.await("[[ " + jobLimit + " == " + (600L << 20) + " ]]");

    lower(job, 300);
    Fence later = fenceIn(job.run("srun --overlap --mem 300 " + SHOW_FENCE));
    assertThat(later.jobMemory()).isEqualTo(300);
    assertThat(hogs.fence().jobMemory()).as("after another step's exit").isEqualTo(300);
    assertThat(hogs.fence().stepMemory()).isEqualTo(300);

    hogs.survive();
    job.end();
    assertNothingLeft();
  }

  private void lower(Job job, int mib) {
    cluster.root("scontrol update JobId=" + job.id() + " MinMemoryNode=" + mib).succeeds();
    cluster.await("grep 'updating step memory limit.* to " + mib + "MB' /var/log/slurm/node1.log");
    // slurmd rejects the credential of a step that was created in the second of the change.
    cluster.root("sleep 1").succeeds();
  }
}

package org.stepfence.lab.cases;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.stepfence.lab.Fence;
import org.stepfence.lab.GuestCase;
import org.stepfence.lab.Lab;
import org.stepfence.lab.Result;

/** We find Slurm's folders where they are, and say so when we cannot. */
@Tag("layout")
class LayoutIT extends GuestCase {
  @Test
  void foldersNamedBySluidInAnotherSliceGetTheSameLimits() {
    assumeTrue(System.getProperty("lab.slurm") != null, "needs Slurm 26.05: give --slurm=PREFIX");
    assumeFalse(Lab.v1(), "only v2 has slices and SLUID folders");
    cluster.setup("tree=slurm", "cgroup=CgroupSlice=hpc.slice");
    cluster.config("JobMemoryCapPerNode=200");

    Fence fence = fenceIn(cluster.alice("srun --mem 400 --fence-task-mem=50 " + SHOW_FENCE));

    assertThat(fence.jobFolder().toString()).contains("/hpc.slice/").doesNotContain("/job_");
    assertThat(fence.jobMemory()).isEqualTo(200);
    assertThat(fence.taskMemory()).isEqualTo(50);
  }

  @Test
  void aTreeThatIsNotTheExpectedOneIsALoudError() {
    String wrong = Lab.ownTree() ? "Tree=slurm" : "Tree=own";
    cluster.config(wrong);

    launchFails();

    assertThat(cluster.slurmdLog()).containsPattern("stepfence: .*" + wrong);
    cluster.assertIdle();
  }

  @Test
  void cgroupRootMovesOurTree() {
    assumeTrue(Lab.ownTree(), "CgroupRoot is for our own tree");
    String root = Lab.v1() ? "/elsewhere/" : "/system.slice/stepfence-jobs.service/elsewhere/";
    cluster.config("CgroupRoot=" + root + "%n");

    Fence fence = fenceIn(cluster.alice("srun --mem 200 " + SHOW_FENCE));

    assertThat(fence.folder().toString()).contains(root + "node1/uid_1500/");
    assertThat(fence.jobMemory()).isEqualTo(200);
  }

  @Test
  void onV1OurTreeStandsBesideProctrackCgroupAlone() {
    assumeTrue(Lab.v1(), "on v2 a process is in one cgroup only");
    cluster.setup("tree=own", "slurm=ProctrackType=proctrack/cgroup");

    Result job = cluster.alice("srun --mem 200 sh -c 'cat /proc/self/cgroup; " + SHOW_FENCE + "'");

    job.prints("freezer:/slurm", "memory:/stepfence/node1/");
    assertThat(fenceIn(job).jobMemory()).isEqualTo(200);
    assertNothingLeft();
  }

  @Test
  void aMissingControllerFailsTheLaunchAndIsNamed() {
    assumeTrue(Lab.v1() && Lab.ownTree(), "only v1 can lose a controller without a reboot");
    cluster.root("umount /sys/fs/cgroup/cpuset").succeeds();
    try {
      launchFails();
    } finally {
      cluster.root("mount -t cgroup -o cpuset cgroup /sys/fs/cgroup/cpuset").succeeds();
    }
    assertThat(cluster.slurmdLog()).contains("the cpuset controller is not mounted; mount it");
    cluster.alice("srun true").succeeds();
  }

  private void launchFails() {
    Result step = cluster.alice("srun touch ran").prints("stepfence: cannot");
    // The srun of Slurm 22.05 can exit 0 after a required plugin has failed task_post_fork.
    if (!Lab.oldSlurm()) {
      step.fails();
    }
    cluster.root("test ! -e ran").succeeds();
  }
}

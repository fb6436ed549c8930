package org.stepfence.lab.cases;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.stepfence.lab.Fence;
import org.stepfence.lab.Hogs;
import org.stepfence.lab.Job;
import org.stepfence.lab.Lab;
import org.stepfence.lab.Result;
import org.stepfence.lab.Running;

/** Limits mean the same under a launcher, in a heterogeneous job, and to a task's epilog. */
class JobShapesIT extends TwoNodeCase {
  @ParameterizedTest
  @ValueSource(strings = {"mpirun.openmpi -np 4", "mpiexec.hydra -n 4"})
  void aLimitPerTaskDoesNotFallOnALaunchersDaemon(String launcher) {
    cluster.config("DefaultTaskMemory=70M");
    // All hold their memory at once.
    cluster.write(
        "rank",
        "hog -r held${OMPI_COMM_WORLD_RANK:-$PMI_RANK} 40 all & await held0 held1 held2 held3; touch all; wait");
    Result job = sbatch("-N2 --ntasks-per-node=2 --mem 300", launcher + " sh rank");

    assertThat(job.lines()).containsExactly("hog 40 ok", "hog 40 ok", "hog 40 ok", "hog 40 ok");
  }

  @Test
  void aKillInOneComponentNamesItsRankAndEndsTheOthers() {
    Result step =
        cluster.alice("srun --fence-oom=step -n1 await never : -n1 --mem=50 hog 80").fails();

    assertThat(step.told()).containsPattern("job \\d+\\+1 step 0: .* of rank 1 was killed");
    assertNothingLeft();
  }

  @Test
  void soDoesOneInAHeterogeneousStepOfAnOrdinaryJob() {
    String script =
        "srun --fence-oom=step -N1 -n2 await never : -N1 -n1 --mem=50 hog 80; echo over";

    sbatch("-N2 --ntasks-per-node=2 --mem 200", script).prints("of rank 2 was killed", "over");
    assertNothingLeft();
  }

  @Test
  void statusShowsTheRanksOfAHeterogeneousStep() {
    Running step = cluster.start("alice", "srun -n2 await end : -n1 await end");

    cluster.await("stepfence status | grep -q 'task 2'");
    cluster.root("touch end");
    step.finish().succeeds();
  }

  @Test
  @Tag("slurm-v2")
  void whereSlurmSlowsAJobDownThatIsItsLimitAndItIsNotKilledThere() {
    assumeTrue(!Lab.ownTree() && !Lab.v1(), "only Slurm's v2 tree has memory.high");
    twoNodesWith("cgroup=AllowedRAMSpace=150");
    cluster.config("WarnAt=80%");
    Job job = salloc("-n2 -N1 --mem 100");
    Hogs step = job.hogs("step", 1, "--overlap", 84).holding();

    step.srun().awaitOutput("of the job's limit of 100 MiB").awaitOutput("the job is slowed down");
    assertThat(step.variable("STEPFENCE_JOB_MEM")).isEqualTo("100");
    assertThat(List.of(step.fence().jobMemory(), step.fence().taskMemory())).containsOnly(150L);
    step.release().succeeds();
    assertThat(job.run("srun -n2 --fence-task-mem=share printenv STEPFENCE_TASK_MEM").lines())
        .containsExactly("50", "50");
  }

  @Test
  @Tag("own-tree")
  void aTasksEpilogIsFencedAndWhatItStartsEndsWithTheStep() {
    assumeTrue(Lab.ownTree(), "in its own tree, Slurm places the epilog");
    cluster.write(
        "epilog",
        "#!/bin/bash\nsetsid hog -r stray 1 777 &>/dev/null &\nsource lab-cgroups /proc/$$ >fence; await stray\n");
    cluster.root("chmod 755 epilog");
    cluster.alice("srun --mem 50 --task-epilog=/lab/epilog true").succeeds();

    Fence fence = fenceIn(cluster.root("test -L stray && cat fence"));
    assertThat(fence.stepMemory()).isEqualTo(50);
    assertThat(fence.stepCpus()).hasSize(2);
    assertNothingLeft();
  }

  @Test
  void theHardRssLimitIsTheEffectiveOne() {
    cluster.config("JobMemoryCapPerNode=300M");
    String show = "%s bash -c 'ulimit -Hm' 2>&1 | grep -v stepfence";

    assertThat(cluster.alice(show.formatted("srun --mem=1G --propagate")).lines())
        .containsExactly("307200");
    assertThat(cluster.alice(show.formatted("srun --mem=200 --fence-task-mem=50")).lines())
        .containsExactly("51200");
  }

  @Test
  void constrainCoresNoWritesNoCpusetAndStillLimitsMemory() {
    assumeTrue(Lab.ownTree(), "in its own tree, Slurm writes a cpuset");
    String widen = "srun --mem 50 sh -c 'taskset -c 0-7 nproc; " + SHOW_FENCE + "'";
    assertThat(cluster.alice(widen).lines()).first().isEqualTo("2");

    cluster.config("ConstrainCores=no");
    Result free = cluster.alice(widen);
    assertThat(free.lines()).first().isEqualTo("8");
    assertThat(fenceIn(free).jobMemory()).isEqualTo(50);
    assertNothingLeft();
  }

  @Test
  void aCpuThatWasOfflineComesBackToJobs() {
    assumeTrue(Lab.ownTree(), "Slurm's cpusets are Slurm's");
    String online = "/sys/devices/system/cpu/cpu7/online";
    cluster.alice("srun -w node1 true").succeeds();
    cluster
        .root("echo 0 >%1$s; cat /sys/fs/cgroup/cpuset*; echo 1 >%1$s".formatted(online))
        .succeeds();

    assertThat(fenceIn(cluster.alice("srun -w node1 --exclusive " + SHOW_FENCE)).jobCpus())
        .hasSize(8);
  }
}

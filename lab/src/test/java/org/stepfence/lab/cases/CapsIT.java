package org.stepfence.lab.cases;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.stepfence.lab.GuestCase;
import org.stepfence.lab.Hogs;
import org.stepfence.lab.Job;
import org.stepfence.lab.Lab;
import org.stepfence.lab.Result;

/** Caps that the scheduler never sees. */
@Tag("limits")
class CapsIT extends GuestCase {
  @Test
  void aPartitionsCapKillsOnlyTheJobThatPassesIt() {
    cluster.setup("memory=no");
    String show = "scontrol show job $SLURM_JOB_ID | grep -E \"TRES|MinMemory|NumCPUs\"";
    String uncapped = cluster.alice("srun -p grid sh -c '" + show + "'").succeeds().output();
    cluster.config("Partition=grid JobMemoryCapPerNode=400");

    List<Hogs> modest = Stream.of("a", "b", "c").map(n -> hog("bob", n, "-p grid", 10)).toList();
    Result greedy =
        cluster.alice("srun -p grid sh -c '" + show + "; sinfo -h -o %C; exec hog 450'");

    Blamed.SITE_CAP.forKillIn(greedy.fails()).prints("400 MiB", uncapped, "8/0/0/8");
    assertThat(greedy.told()).doesNotContain("--mem");
    modest.forEach(Hogs::survive);
    cluster.alice("srun -p batch hog 450").succeeds();
  }

  @Test
  void capsPerCpuAndTheDefaultGrowWithTheJobsCpus() {
    cluster.setup("memory=no");
    cluster.config("DefaultMemoryPerCPU=100", "User=bob JobMemoryCapPerCPU=60");

    assertThat(fenceIn(cluster.alice("srun -c4 " + SHOW_FENCE)).jobMemory()).isEqualTo(400);
    Result bob = cluster.start("bob", "srun -c4 " + SHOW_FENCE).finish();
    assertThat(fenceIn(bob).jobMemory()).isEqualTo(240);
  }

  @Test
  void whereSlurmSchedulesNoMemoryAJobIsHeldToAMultipleOfItsRequest() {
    cluster.setup("memory=no");
    cluster.config("RequestedMemoryFactor=1.5");

    Result over = cluster.alice("srun --mem=100 hog 200").fails().neverPrints("hog 200 ok");
    Blamed.JOB
        .forKillIn(over)
        .prints("150 MiB", "RequestedMemoryFactor=1.5", "Ask for more with --mem");

    // A step's own --mem is not the job's request.
    Result inside = cluster.alice("salloc -Q -c2 --mem-per-cpu=100 srun --mem=900 " + SHOW_FENCE);
    assertThat(fenceIn(inside).jobMemory()).isEqualTo(300);
  }

  @Test
  void theCapOutlastsSlurmsResetAndTheUserIsToldOnce() {
    cluster.config("JobMemoryCapPerNode=300");
    Job job = salloc("--mem 800");
    Hogs first = job.hogs("first", 1, "--overlap", 10).holding();
    assertThat(first.srun().output()).contains("800 MiB", "300 MiB", Blamed.SITE_CAP.words);

    Result second = job.run("srun --overlap " + SHOW_FENCE);

    assertThat(second.told()).isEmpty();
    assertThat(fenceIn(second).jobMemory()).isEqualTo(300);
    assertThat(fenceIn(second).stepMemory()).isEqualTo(300);
    assertThat(first.fence().jobMemory()).isEqualTo(300);
    first.survive();
  }

  @Test
  void aRunningJobKeepsItsRulesAndTheNextGetsTheNewOnes() {
    cluster.config("JobMemoryCapPerNode=300");
    Job job = salloc("--mem 800");
    job.run("srun true").succeeds();

    cluster.config("JobMemoryCapPerNode=200");

    assertThat(fenceIn(job.run("srun " + SHOW_FENCE)).jobMemory()).isEqualTo(300);
    assertThat(fenceIn(cluster.alice("srun --mem 800 " + SHOW_FENCE)).jobMemory()).isEqualTo(200);
  }

  @Test
  void forgedVariablesChooseNoRule() {
    cluster.config(
        "Account=real JobMemoryCapPerNode=200",
        "Partition=grid JobMemoryCapPerNode=none",
        "Account=forged JobMemoryCapPerNode=none",
        "QOS=forged JobMemoryCapPerNode=none");
    Job job = salloc("-p batch -A real --mem 800");

    Result step =
        job.run(
            "SLURM_JOB_PARTITION=grid SLURM_JOB_ACCOUNT=forged SLURM_JOB_QOS=forged"
                + " STEPFENCE_JOB_MEM=9999 srun sh -c 'env; "
                + SHOW_FENCE
                + "'");

    assertThat(fenceIn(step).jobMemory()).isEqualTo(200);
    step.prints("STEPFENCE_JOB_MEM=200");
  }

  @Test
  void aConfiglessNodeGetsItsRulesFromTheController() {
    cluster.setup(
        "configless=yes",
        "args=JobMemoryCapPerNode=300 ; Node=node[1-4] User=alice JobMemoryCapPerNode=200");
    // The controller shares this machine, so its file is moved away only once it has been served.
    cluster.root("test ! -e /etc/stepfence/plugin.conf && : >/etc/slurm/plugstack.conf").succeeds();

    assertThat(fenceIn(cluster.alice("srun --mem 800 " + SHOW_FENCE)).jobMemory()).isEqualTo(200);
    assertThat(fenceIn(cluster.root("srun --mem 800 " + SHOW_FENCE)).jobMemory()).isEqualTo(300);
  }

  @Test
  void maxProcessesStopsAForkingTask() {
    cluster.config("MaxProcesses=100");

    Result job = cluster.alice("srun spawn 300").succeeds();

    assertThat(Integer.parseInt(job.find("spawned (\\d+)"))).isEqualTo(99);
    assertNothingLeft();
  }

  @Test
  void swapCapHoldsAJobThatLoopsOverFourTimesItsLimit() {
    cluster.setup("swap=512", "cgroup=AllowedSwapSpace=400");
    cluster.config("SwapCap=40");
    Job job = salloc("--mem 40");

    job.run("srun hog 44").succeeds();

    Blamed.JOB.forKillIn(job.run("srun hog -p 3 160").fails());
  }

  @Test
  void inOurOwnTreeAJobGetsNoSwapByDefault() {
    assumeTrue(Lab.ownTree(), "in Slurm's tree the default is Slurm's");
    cluster.setup("swap=512");

    Blamed.JOB.forKillIn(cluster.alice("srun --mem 100 hog 120").fails());
  }
}

package org.stepfence.lab.faults;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.stepfence.lab.Cluster;
import org.stepfence.lab.Lab;
import org.stepfence.lab.Running;

/**
 * {@code stepfence size} on real Slurm, and what a sized job sees. A native cluster measures no
 * memory, so root gives the earlier runs their comments.
 */
class SizingIT extends FaultCase {
  private static final String SIZE = "stepfence size --config /etc/stepfence/sizer.conf";
  private static final String SHOW =
      "echo $SLURM_MEM_PER_NODE$SLURM_MEM_PER_CPU$SLURM_CPUS_PER_TASK $STEPFENCE_STEP_MEM $(ulimit -m)";

  private void aSiteThatSizes(String slurm) {
    cluster.assumeAccounting();
    cluster.setup("accounting=yes", "host=service", "slurm=" + slurm);
    switchHost(Lab.HOST);
    cluster.config("AutoSize=yes");
    cluster.write("/etc/stepfence/sizer.conf", "Partition=batch AutoSize=yes Enforce=yes");
  }

  private String held(String user, String options, String script) {
    return cluster
        .start(
            user,
            "sbatch --parsable -H -o /tmp/out.%j " + options + " --wrap " + Cluster.quote(script))
        .finish()
        .succeeds()
        .output();
  }

  private void fiveRuns(String user, String options, long need, long asked) {
    String array = held(user, "-a 1-5 " + options, "true");
    cluster
        .root(
            "scontrol update JobId=%1$s AdminComment='stepfence v1 need=%2$dM limit=%3$dM asked=%3$dM end=completed takes_sized=yes advice=--mem=%3$dM' && scontrol release %1$s"
                .formatted(array, need, asked))
        .succeeds();
    cluster.await(
        "[ $(sacct -nXP -o State,AdminComment -j " + array + " | grep -c '^COMPLETED|step') = 5 ]");
  }

  private List<String> memoryOf(String... jobs) {
    return cluster
        .root("squeue -h --noconvert -S i -o %m -j " + String.join(",", jobs))
        .succeeds()
        .lines();
  }

  private List<String> outputOf(String job) {
    cluster.root("scontrol release " + job).succeeds();
    cluster.awaitEndOf(job);
    return cluster.root("cat /tmp/out." + job).succeeds().lines();
  }

  @Test
  void aSizedJobCannotTellAndOnlyItsOwnKindDecides() {
    aSiteThatSizes("");
    fiveRuns("alice", "-J whole1 --mem=4G", 400, 4096);
    fiveRuns("alice", "-J each --mem-per-cpu=1000", 84, 1000);
    fiveRuns("bob", "-J whole1 --mem=4G", 4000, 4096);
    String steps =
        "%1$s; srun sh -c '%1$s'; srun --mem=$SLURM_MEM_PER_NODE true && srun --mem=2G printenv STEPFENCE_STEP_MEM"
            .formatted(SHOW);
    String whole = held("alice", "-J whole2 --mem=4G", steps);
    String each =
        held("alice", "-J each --mem-per-cpu=1000", "%1$s; srun sh -c '%1$s'".formatted(SHOW));
    String array = held("alice", "-J whole3 --mem=4G -a 1-199:2%2", "true");
    String unwilling = held("alice", "-J whole4 --mem=4G --no-requeue", "true");
    String bobs = held("bob", "-J $'whole1\\n MinMemoryCPU=1' --mem=4G", "true");

    cluster
        .root(SIZE + " --dry-run")
        .succeeds()
        .prints("would reserve 460 MiB of its 4096 MiB", "cannot be requeued", "only 0 such jobs");
    int before = cluster.calls("UPDATE_JOB");
    cluster.root(SIZE).succeeds();
    assertThat(cluster.calls("UPDATE_JOB") - before).isEqualTo(3);
    cluster
        .root("scontrol update JobId=%s MinMemoryNode=4096; %s & %2$s; wait".formatted(whole, SIZE))
        .succeeds();

    assertThat(memoryOf(whole, each, array, unwilling, bobs))
        .containsExactly("460M", "100M", "460M", "4096M", "4096M");
    assertThat(outputOf(whole)).containsExactly("4096 4096 4194304", "4096 4096 4194304", "2048");
    assertThat(outputOf(each)).containsExactly("1000 1000 1024000", "1000 1000 1024000");
    cluster.alice("stepfence advise -q " + unwilling).succeeds().prints("--mem=4G");
    cluster.await("sacct -nXP -o ReqTRES -j " + array + " | grep -q mem=460M");
    cluster.alice("stepfence advise -q " + array).succeeds().prints("--mem=4G");
    cluster
        .root("stepfence replay --since 1h")
        .succeeds()
        .prints("highest 4000 MiB")
        .neverPrints("--ram");

    cluster.write("/etc/stepfence/sizer.conf", "AutoSize=no");
    cluster.root(SIZE).succeeds().prints("all of its 4096 MiB again");
    assertThat(memoryOf(array)).containsExactly("4096M");
    cluster.root("scancel " + array + " " + unwilling + " " + bobs).succeeds();
  }

  @Test
  void aSizerThatWatchesRestsUntilMemoryMayHoldAJobBack() {
    aSiteThatSizes("");
    fiveRuns("alice", "-J light --mem=200", 40, 200);
    String light = held("alice", "-J light --mem=200", "true");
    Running sizer = cluster.start("root", "echo $$ >sizer; exec " + SIZE + " --watch --interval 2");
    try {
      cluster.await("stepfence metrics | grep -E '^stepfence_sizer_rounds_total ([2-9]|..)'");
      assertThat(memoryOf(light)).containsExactly("200M");

      held("bob", "--mem=4G", "true");
      sizer.awaitOutput("job " + light + " ");
      assertThat(memoryOf(light)).containsExactly("56M");
    } finally {
      cluster.root("kill $(cat sizer); scancel -u alice; scancel -u bob");
    }
  }

  @Test
  void anElementThatItsUserHasEnlargedIsNotSizedWithItsArray() {
    aSiteThatSizes("");
    fiveRuns("alice", "-J mixed --mem=4G", 400, 4096);
    String array = held("alice", "-J mixed --mem=4G -a 1-9", "true");
    cluster.alice("scontrol update JobId=" + array + "_5 MinMemoryNode=8192").succeeds();

    cluster.root(SIZE).succeeds().prints("_[1-4,6-9]");
    assertThat(memoryOf(array + "_5")).containsExactly("8192M");
    assertThat(memoryOf(array + "_6")).containsExactly("460M");
    cluster.root("scancel " + array).succeeds();
  }

  @Test
  void noElementIsTakenForTheLastOfASteppedArray() {
    aSiteThatSizes("");
    fiveRuns("alice", "-J stepped --mem=4G", 400, 4096);
    String array = held("alice", "-J stepped --mem=4G -a 0-20:4", "true");
    String last = array + "_20";
    cluster.root("scontrol update JobId=" + last + " AdminComment='ticket 7'").succeeds();

    cluster.root(SIZE).succeeds().prints("_[0,4,8,12,16]");
    assertThat(memoryOf(last)).containsExactly("4096M");
    cluster.root("scontrol show job " + last).prints("ticket 7");
    cluster.root("scancel " + array).succeeds();
  }

  @Test
  void aHeldJobIsNotSizedIntoAPartitionForWhichItIsTooLarge() {
    aSiteThatSizes("");
    fiveRuns("alice", "-J large --mem=4G", 400, 4096);
    String job = held("alice", "-J large --mem=4G", "true");
    cluster.root("scontrol update PartitionName=batch MaxMemPerNode=1000").succeeds();
    try {
      cluster.root(SIZE + " --dry-run").succeeds().prints("more than MaxMemPerNode");
    } finally {
      cluster.root("scancel " + job + "; scontrol update PartitionName=batch MaxMemPerNode=0");
    }
  }

  /** Slurm 26.05 can lower the memory of a running job that has an extern step. */
  @Test
  void aJobThatStartsDuringARoundKeepsItsMemory() {
    aSiteThatSizes("PrologFlags=Alloc,Contain");
    fiveRuns("alice", "-J racing --mem=4G", 400, 4096);
    String job =
        held("alice", "-J racing --mem=4G", "touch up; await go; srun printenv SLURM_MEM_PER_NODE");
    cluster.write(
        "scontrol",
        """
        #!/bin/sh
        [ "$1" != update ] || { /usr/bin/scontrol release %s && await /lab/up; }
        exec /usr/bin/scontrol "$@"
        """
            .formatted(job));

    cluster.root("chmod +x scontrol; PATH=/lab:$PATH " + SIZE).succeeds().neverPrints("reserves");
    assertThat(memoryOf(job)).containsExactly("4096M");
    cluster.root("touch go").succeeds();
    assertThat(outputOf(job)).containsExactly("4096");
  }

  @Test
  void aUserCannotForgeTheNote() {
    aSiteThatSizes("");
    String note = "'stepfence v1 sized_from=--mem=4G sized_to=100M'";
    String job =
        held(
            "alice",
            "--mem=100 -J %1$s --comment=%1$s --export=ALL,SLURM_STEPFENCE_SIZED='1 4096 100',SLURM_MEM_PER_NODE=4096"
                .formatted(note),
            "%1$s; SLURM_STEPFENCE_SIZED=\"$SLURM_JOB_ID 100 100\" srun sh -c '%1$s'; SLURM_STEPFENCE_SIZED='1 4096 100' srun sh -c '%1$s'"
                .formatted(SHOW));
    cluster.alice("scontrol update JobId=" + job + " AdminComment=" + note).fails();

    assertThat(outputOf(job)).hasSize(3).containsOnly("100 100 102400");
  }

  @Test
  void aSizedJobStillWaitsForItsAssociationsMemory() {
    aSiteThatSizes("AccountingStorageEnforce=limits");
    try {
      cluster
          .root("sacctmgr -i add account sized && sacctmgr -i add user alice account=sized")
          .succeeds();
      cluster.await("scontrol show assoc_mgr flags=assoc | grep -q alice");
      fiveRuns("alice", "-J limited --mem=4G", 400, 4096);
      String job = held("alice", "-J limited --mem=4G", "true");
      cluster.alice(SIZE).fails().prints("run it with sudo");
      cluster.root(SIZE).succeeds();
      assertThat(memoryOf(job)).containsExactly("460M");
      cluster.root("sacctmgr -i modify user alice set GrpTRES=mem=100").succeeds();
      cluster.await("scontrol show assoc_mgr flags=assoc | grep -q mem=100");
      cluster.root("scontrol release " + job).succeeds();
      cluster.await("squeue -h -o %r -j " + job + " | grep AssocGrpMem");
    } finally {
      cluster.root("scancel -u alice; sacctmgr -i modify user alice set GrpTRES=mem=-1");
    }
  }
}

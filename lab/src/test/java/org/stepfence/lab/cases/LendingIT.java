package org.stepfence.lab.cases;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.stepfence.lab.GuestCase;
import org.stepfence.lab.Hogs;
import org.stepfence.lab.Job;
import org.stepfence.lab.Lab;
import org.stepfence.lab.Result;
import org.stepfence.lab.Running;

/** {@code BorrowMemory}, {@code RequeueVictims}, and the retry of a job that has saved its work. */
@Tag("lending")
class LendingIT extends GuestCase {
  private static final String NOTE_RUN = "echo $SLURMD_NODENAME $SLURM_MEM_PER_NODE >>runs; ";

  /**
   * One set-up for all, so that Slurm need not restart. It delays a requeued job by the life of a
   * credential.
   */
  @BeforeEach
  void aSiteThatLends() {
    assumeFalse(Lab.v1(), "nothing is lent on v1");
    cluster.setup(
        "nodes=2",
        "cpus=Sockets=2 CoresPerSocket=2 ThreadsPerCore=2 RealMemory=900 MemSpecLimit=200",
        "cgroup=ConstrainRAMSpace=no;ConstrainSwapSpace=no",
        "slurm=PrologFlags=Contain;AuthInfo=cred_expire="
            + (Lab.service() ? 10 : 30)
            + ";SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=2");
  }

  private Result stateOf(String job) {
    return cluster.root("squeue -h -t all -O State:/,RestartCnt:/,MinMemory:/ -j " + job);
  }

  private void awaitLastRunOf(String job) {
    cluster.awaitEndOf(job);
    cluster.await("! ls /run/stepfence/requeues/[0-9]*");
    cluster.awaitEndOf(job);
  }

  private List<String> runs() {
    return cluster.root("cat runs").lines();
  }

  @Test
  void aJobBorrowsWhatStandsIdleAndIsToldOnceWhatToAskFor() {
    cluster.config("BorrowMemory=100%");
    String job =
        submit(
            "-w node1 --mem=200 --fence-report",
            "echo sees $STEPFENCE_JOB_MEM $(ulimit -m); hog -r held 330 go; srun hog 330");
    cluster.root("await held").succeeds();
    cluster.root("stepfence status").prints("400 MiB", "borrows 13", "beyond its 200 MiB");
    cluster.root("touch go").succeeds();

    Result output =
        outputOf(job).prints("sees 200 204800", "hog 330 ok", "borrowed").neverPrints("killed");
    assertThat(output.output()).containsOnlyOnce("borrows up to 400 MiB");
    assertThat(Long.parseLong(output.find("ask for --mem=(\\d+)M"))).isBetween(340L, 480L);
    stateOf(job).prints("COMPLETED/0/");
  }

  @Test
  @Tag("slow")
  void aLoanHasItsLimitAndAStepBorrowsInProportion() {
    cluster.config("BorrowMemory=50%");
    Job job = salloc("-w node1 --mem=200");
    job.run("srun --mem=100 hog 130").succeeds();
    job.run("srun --mem=100 hog 170")
        .fails()
        .prints("the step's limit of 150 MiB", "BorrowMemory=50%");
    job.run("srun hog 330").fails().prints("the job's limit of 300 MiB");
  }

  @Test
  void aBorrowerGivesWayToAJobThatGrowsWithinItsRequestAndRunsAgainAtItsLimit() {
    cluster.config("BorrowMemory=100%");
    String borrower =
        submit(
            "-w node1 --mem=250",
            NOTE_RUN + "[ $SLURM_RESTART_COUNT ] || hog -r held 450 never; hog 450");
    cluster.root("await held").succeeds();

    Hogs lender = hog("bob", "lender", "-w node1 --mem 450", 400);
    cluster.await("squeue -h -o %m -j " + borrower + " | grep 500M");
    lender.survive();

    awaitLastRunOf(borrower);
    assertThat(runs()).containsExactly("node1 250", "node1 500");
    outputOf(borrower)
        .prints(
            "run 1 was killed to give back the memory that it had borrowed",
            "run 2 has --mem=500M",
            "hog 450 ok");
    stateOf(borrower).prints("COMPLETED/1/");
  }

  /** Its RealMemory is what {@code slurmd -C} prints, which leaves nothing for the system. */
  @Test
  @Tag("slow")
  void aLoanEndsBeforeTheMachineRunsOut() {
    String ram = cluster.root("slurmd -C").find("RealMemory=(\\d+)");
    cluster.setup(
        "cpus=Sockets=2 CoresPerSocket=2 ThreadsPerCore=2 RealMemory=" + ram,
        "cgroup=ConstrainRAMSpace=no;ConstrainSwapSpace=no");
    cluster.config("BorrowMemory=100%");
    // The node keeps its RealMemory for an hour.
    String forget = "rm -f /run/stepfence/node1/memory";
    String kills = "grep oom_kill /proc/vmstat";
    String before = cluster.root(forget + "; " + kills).output();
    try {
      String borrower = submit("--mem=900", "hog -r held 1600 never");
      cluster.root("await held").succeeds();

      hog("bob", "lender", "--mem 1800", 1500).survive();

      cluster.await("grep -q 'is requeued to run with --mem=1800M' batch.out");
      cluster.root("cat batch.out; scancel " + borrower).prints("what the system leaves for jobs");
      assertThat(cluster.root(kills).output()).isEqualTo(before);
    } finally {
      cluster.root(forget);
    }
  }

  private String sized(long asked, long reserved, String options, String script) {
    cluster.config("AutoSize=yes");
    String job = submit("-H -w node1 --mem=" + asked + " " + options, script);
    cluster
        .root(
            "scontrol update JobId=%1$s MinMemoryNode=%3$d AdminComment='stepfence v1 sized_from=--mem=%2$dM sized_to=%3$dM' && scontrol release %1$s"
                .formatted(job, asked, reserved))
        .succeeds();
    return job;
  }

  @Test
  @Tag("slow")
  void aSizedJobThatMustGiveWayRunsAgainAsItAsked() {
    String job =
        sized(
            500, 100, "", NOTE_RUN + "[ $SLURM_RESTART_COUNT ] || hog -r held 400 never; hog 400");
    cluster.root("await held").succeeds();

    Hogs lender = hog("bob", "lender", "-w node1 --mem 450", 400);
    cluster.await("squeue -h -o %m -j " + job + " | grep 500M");
    lender.survive();

    awaitLastRunOf(job);
    assertThat(runs()).containsExactly("node1 500", "node1 500");
    outputOf(job).prints("to make room for other jobs", "hog 400 ok");
    stateOf(job).prints("COMPLETED/1/500M");
  }

  @Test
  void aSizedJobHasAllThatItAskedForAndItsReportSaysWhatWasReserved() {
    String job =
        sized(
            300, 80, "--fence-report", "echo sees $SLURM_MEM_PER_NODE $(ulimit -m); srun hog 250");
    outputOf(job).prints("sees 300 307200", "hog 250 ok", "--mem=80M").neverPrints("borrow");
    stateOf(job).prints("COMPLETED/0/80M");
  }

  @Test
  @Tag("slow")
  void aSizedJobGetsRoomForTheFilesThatItReadsAgainAndDiesOnlyAtItsRequest() {
    cluster.root("truncate -s 250M mapped").succeeds();
    String refaults = "sed -n 's/^workingset_refault_file //p' /proc/vmstat";
    String job =
        sized(
            400,
            60,
            "",
            "for _ in 1 2 3 4; do reread mapped 0; done; %1$s >before; reread mapped 0; %1$s >after; hog 450"
                .formatted(refaults));

    outputOf(job).prints("the job's limit of 400 MiB").neverPrints("requeued");
    assertThat(Long.parseLong(cluster.root("echo $(($(<after) - $(<before)))").output()))
        .as("pages")
        .isLessThan(2048);
  }

  @Test
  void aLenderKeepsItsCacheAndIsNeverSlowedDown() {
    cluster.config("BorrowMemory=200% AllJobsMemoryCap=600M");
    cluster.root("truncate -s 300M mapped").succeeds();
    Running lender =
        cluster.start(
            "bob",
            "srun -w node1 --mem 350 sh -c 'reread mapped 0; echo read; await again; reread mapped 0; echo again; await end'");
    lender.awaitOutput("read");
    String refaults = "sed -n 's/^workingset_refault_file //p' /proc/vmstat";
    long before = Long.parseLong(cluster.root(refaults).output());

    cluster.alice("srun -w node1 --mem 150 hog 400 5").fails().prints("borrowed");

    cluster.root("touch again").succeeds();
    lender.awaitOutput("again");
    assertThat(Long.parseLong(cluster.root(refaults).output()) - before)
        .as("pages")
        .isLessThan(2048);
    cluster.root("touch end").succeeds();
    lender.finish().succeeds().neverPrints("stepfence");
  }

  @Test
  @Tag("slow")
  void withoutTheServiceTheKernelTakesTheBorrowerAndNoOtherJobStartsToBorrow() {
    assumeService();
    cluster.config("BorrowMemory=200% AllJobsMemoryCap=600M");
    Running lender =
        cluster.start(
            "bob", "srun -w node1 --mem 450 sh -c 'echo up; await grow; exec hog -v 420 end'");
    Running late =
        cluster.start("bob", "srun -w node1 --mem 40 sh -c 'echo up; await late; exec hog -v 100'");
    Hogs borrower = hog("alice", "borrower", "-w node1 --mem 100", 250);
    lender.awaitOutput("up");
    late.awaitOutput("up");
    try {
      cluster.root("systemctl stop stepfence; touch late grow").succeeds();
      lender.awaitOutput("held");
      cluster.await(borrower.gone());
      assertThat(late.output()).doesNotContain("held");
    } finally {
      cluster.root("systemctl start stepfence");
    }
    late.finish().succeeds().prints("hog 100 ok");
    borrower.srun().finish().fails().prints("was killed");
    cluster.root("touch end").succeeds();
    lender.finish().succeeds().neverPrints("killed");
  }

  @Test
  @Tag("slow")
  void filesInATmpfsAreNotLentTo() {
    cluster.config("BorrowMemory=200%");
    try {
      cluster
          .alice("srun -w node1 --mem 100 dd if=/dev/zero of=/dev/shm/filled bs=1M count=250")
          .fails()
          .prints("cannot borrow more", "was killed");
      assertThat(Long.parseLong(cluster.root("du -m /dev/shm/filled").find("^(\\d+)")))
          .isLessThan(125);
    } finally {
      cluster.root("rm -f /dev/shm/filled");
    }
    cluster.alice("srun -w node1 --mem 100 grab memfd 200").succeeds();
  }

  @Test
  @Tag("slow")
  void nothingIsLentWhereSlurmHasSetALimit() {
    assumeFalse(Lab.ownTree(), "Slurm sets no limit in our own tree");
    cluster.setup();
    cluster.config("BorrowMemory=100%");
    cluster
        .alice("srun --mem 200 hog 330")
        .fails()
        .prints("the job's limit of 200 MiB")
        .neverPrints("borrows");
    cluster.root("stepfence check").prints("nothing is lent", "ConstrainRAMSpace=no");
  }

  @Test
  void elementsThatTheSchedulerPackedAboveTheQuotaAllComplete() {
    assumeService();
    cluster.config("UserMemoryQuota=500M");
    String array =
        submit(
            "-J packed -a 1-4 -w node1 -o out.%a --mem=170",
            "echo $SLURM_ARRAY_TASK_ID >>runs; hog 150 go");
    cluster.await("grep -q 'is requeued to run again' out.*");
    cluster.root("touch go").succeeds();

    awaitLastRunOf(array);
    assertThat(stateOf(array).lines())
        .hasSize(4)
        .containsOnly("COMPLETED/0/170M/", "COMPLETED/1/170M/");
    cluster.root("cat out.*").prints("run 1 was killed to make room for other jobs");
    Result report =
        cluster.root("stepfence report --since 10m --by name").succeeds().prints("gave way");
    assertThat(report.find("^packed .*\\.\\d+ +(\\d+) ")).as("its own kills").isEqualTo("0");
  }

  @Test
  @Tag("slow")
  void aJobThatForbidsItOrPassesTheQuotaAloneIsNotRequeued() {
    assumeService();
    cluster.config("UserMemoryQuota=300M");
    String alone = submit("-w node1 --mem=400", "hog 350");
    outputOf(alone).prints("was killed").neverPrints("requeued");
    stateOf(alone).prints("OUT_OF_MEMORY/0/");

    Hogs steady = hog("alice", "steady", "-w node1 --mem 250", 200);
    String unwilling = submit("-w node1 --no-requeue --mem=250", "hog 200 10");
    outputOf(unwilling).prints("is not requeued", "--requeue");
    stateOf(unwilling).prints("OUT_OF_MEMORY/0/");
    steady.survive();
  }

  @Test
  @Tag("slow")
  void jobsThatDieOfLeftoversRunOnAnotherNodeAndCheckFailsUntilTheFilesAreGone() {
    cluster.config("AllJobsMemoryCap=300M", "Leftovers=remove", "User=bob Leftovers=report");
    try {
      cluster
          .start("bob", "srun -w node1 --mem 280 fallocate -l 220M /dev/shm/left.data")
          .finish()
          .succeeds();
      cluster.await("sinfo -h -n node1 -o %t | grep -x idle");
      String array = submit("-a 1-2 -o out.%a --mem=120", NOTE_RUN + "hog 90 1");

      awaitLastRunOf(array);
      assertThat(stateOf(array).lines()).containsExactly("COMPLETED/1/120M/", "COMPLETED/1/120M/");
      assertThat(runs())
          .containsExactlyInAnyOrder("node1 120", "node1 120", "node2 120", "node2 120");
      cluster
          .root("stepfence check")
          .fails()
          .prints("bob", "/dev/shm/left.data")
          .neverPrints("set Leftovers=remove");
    } finally {
      cluster.root("rm -f /dev/shm/left.data");
    }
    cluster.root("stepfence check").succeeds();
  }

  @Test
  void theManualsJobSavesItsWorkAtTheSignalAndResumesWithTheNextSize() throws IOException {
    String manual = Files.readString(Lab.CHECKOUT.resolve("docs/users.md"));
    String recipe = manual.substring(manual.indexOf("#!/bin/bash", manual.indexOf("## Resuming")));
    cluster.write("/lab/resume.sh", recipe.substring(0, recipe.indexOf("```")));
    cluster.config("");

    String job =
        cluster.alice("sbatch --parsable -w node1 -o batch.out resume.sh").succeeds().output();

    awaitLastRunOf(job);
    Result output =
        outputOf(job)
            .prints(
                "run 1 came near its memory limit", "run 2 has --mem=400M", "finished 200 items");
    assertThat(Long.parseLong(output.find("starting at item (\\d+)"))).isBetween(100L, 199L);
    stateOf(job).prints("COMPLETED/1/400M");
  }

  @Test
  @Tag("slow")
  void theRecipeWorksWordForWord() throws IOException {
    assumeFalse(Lab.ownTree(), "the recipe is for Slurm's tree");
    String recipe =
        Files.readString(Lab.CHECKOUT.resolve("docs/recipes.md"))
            .split("## Enforce memory without needless kills", 2)[1];
    List<String> blocks =
        Stream.of(recipe.split("```(sh)?", 8))
            .map(block -> block.stripIndent().strip().replaceAll("(?m)^ +|^ *#.*\\n", ""))
            .toList();
    cluster.setup("slurm=PrologFlags=Contain", "cgroup=" + blocks.get(1).replace('\n', ';'));
    cluster.config(blocks.get(3));

    cluster.root("stepfence check").succeeds().prints("lets jobs borrow");
    cluster.alice(blocks.get(5)).succeeds().prints("borrows up to 400 MiB");
    cluster.root("stepfence report --since 7d").prints("Lending saved");
  }
}

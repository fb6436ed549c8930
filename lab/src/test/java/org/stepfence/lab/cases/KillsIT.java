package org.stepfence.lab.cases;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.stepfence.lab.GuestCase;
import org.stepfence.lab.Hogs;
import org.stepfence.lab.Job;
import org.stepfence.lab.Lab;
import org.stepfence.lab.Result;
import org.stepfence.lab.Running;

/** No kill goes unexplained. */
@Tag("reports")
class KillsIT extends GuestCase {
  @ParameterizedTest
  @CsvSource({
    "TASK, '', --mem 400 --fence-task-mem=100, --fence-task-mem",
    "STEP, '', --mem 100, this srun more with --mem",
    "JOB, '', '', more with --mem when you submit",
    "SITE_CAP, JobMemoryCapPerNode=100, '', will not help",
    "USER_QUOTA, UserMemoryQuota=100, '', All your jobs",
    "NODE_CAP, AllJobsMemoryCap=100, '', All jobs on this node"
  })
  void theMessageNamesTheLimitThatWasHitAndNoOther(
      Blamed limit, String rule, String options, String advice) {
    cluster.config(rule);
    String job = "salloc -Q --mem " + (limit == Blamed.JOB ? 100 : 400);

    Result step = cluster.alice(job + " srun " + options + " hog 150").fails();

    assertThat(limit.forKillIn(step).told())
        .containsPattern("node1: job \\d+ step 0: out of memory: .* of rank 0 was killed")
        .containsPattern("process \\d+ .hog.")
        .contains("It hit " + limit.words + " of 100 MiB", "program memory", advice)
        .containsOnlyOnce("was killed");
    assertThat(cluster.slurmdLog()).containsOnlyOnce("It hit " + limit.words);
  }

  @Test
  @Tag("slow")
  void theWholeMachineIsNamedWhenNoLimitWasHit() {
    assumeTrue(Lab.ownTree() || !Lab.oldSlurm(), "Slurm 22.05 limits every job to the node's size");
    cluster.setup("memory=no");

    Result step = cluster.alice("srun hog 4000").fails();

    assertThat(Blamed.MACHINE.forKillIn(step).told()).doesNotContain("--mem");
    assertNothingLeft();
  }

  @Test
  @Tag("slow")
  void aFullNumaNodeIsNotTakenForTheMachine() {
    assumeTrue(Boolean.getBoolean("lab.numa"), "needs two NUMA nodes: give --numa");
    Result step = cluster.alice("srun --mem 2500 --mem-bind=map_mem:1 hog 2000").fails();

    assertThat(step.told())
        .contains("NUMA node 1", "--mem-bind")
        .doesNotContain(Blamed.MACHINE.words);
    cluster.root("stepfence metrics").prints("stepfence_kills_total{limit=\"numa_node\"} 1");
  }

  @Test
  void oneRanksKillEndsTheStepOnEveryNodeAndThatRankIsNamed() {
    cluster.setup("nodes=2");
    cluster.write(
        "task",
        """
        [ $SLURM_PROCID = 2 ] || exec hog -r rank$SLURM_PROCID 1 999
        await rank0 rank1 rank3; exec hog 300
        """);

    Result step =
        cluster
            .alice("srun -N2 -n4 -m block --ntasks-per-node 2 --mem 200 --fence-oom=step sh task")
            .fails();

    assertThat(Blamed.JOB.forKillIn(step).told())
        .contains("node2", "of rank 2", "The whole step is ended")
        .containsOnlyOnce("was killed");
    assertNothingLeft();
  }

  @Test
  void aLateKillOfAChildIsToldAndFailsTheStep() {
    cluster.write(
        "task",
        """
        [ $SLURM_PROCID = 0 ] && exec hog -r early$SLURM_JOB_ID 1
        await early$SLURM_JOB_ID; while [ -e early$SLURM_JOB_ID ]; do sleep 0.2; done
        hog 200; exit 0
        """);

    Result told = cluster.alice("srun -n2 --mem 100 sh task").fails();
    Result failed = cluster.alice("srun -n2 --mem 100 --fence-oom=step sh task").fails();

    Blamed.JOB.forKillIn(told).prints("of rank 1", "Out Of Memory");
    Blamed.JOB.forKillIn(failed).prints("of rank 1");
  }

  @Test
  void theMessageComesAtTheKillAndNotWhenTheShellEnds() {
    Running shell = cluster.start("alice", "srun --mem 100 sh -c 'hog 200; await end'");

    shell.awaitOutput("was killed");

    assertThat(shell.alive()).isTrue();
    cluster.root("touch end");
    assertThat(shell.finish().told()).containsOnlyOnce("was killed");
  }

  @Test
  void theMessageSaysHowMuchWasTmpfs() {
    String fill = "fallocate -l 200M /dev/shm/filler; hog 100; rm /dev/shm/filler";

    Result step = cluster.alice("srun --mem 256 sh -c '" + fill + "'");

    Blamed.JOB.forKillIn(step).prints("200 MiB shared memory or tmpfs", "/dev/shm");
  }

  @Test
  void aBatchJobsKillIsInItsOutput() {
    Blamed.JOB.forKillIn(sbatch("--mem 100", "hog 200 | wc -c; true")).prints("step batch");
  }

  @Test
  void aTaskCanEndWithItsChildWhileOthersLiveAndAUserCannotBeMilderThanTheSite() {
    cluster.config("OnOOM=task");
    cluster.write(
        "task",
        """
        [ $SLURM_PROCID = 1 ] && exec hog 1 end
        hog 80; await end; echo rank 0 went on
        """);
    Running step =
        cluster.start("alice", "srun -n2 --fence-task-mem=40 --fence-oom=process sh task");

    step.awaitOutput("task 0: ");
    cluster.root("touch end");

    step.finish().fails().prints("The whole task is ended", "hog 1 ok").neverPrints("went on");
  }

  @Test
  void aKillCanEndTheWholeJob() {
    Job job = salloc("--mem 400");
    Hogs sibling = job.hogs("sibling", 1, "--overlap", 1).holding();

    job.run("srun --overlap --mem 100 --fence-oom=job hog 200").fails().prints("The whole job");

    assertThat(sibling.srun().finish().fails().told()).isEmpty();
    cluster.awaitEmptyQueue();
  }

  @Test
  void aHundredKillsAtRandomMomentsGiveAHundredReports() {
    // A rank that execs its hog dies in its own last instant, and the last such rank in the step's.
    cluster.write(
        "task",
        """
        RANDOM=$((SLURM_STEP_ID * 10 + SLURM_PROCID))
        sleep 0.$((RANDOM % 6))
        ((RANDOM % 2)) && exec hog 12
        hog 12; exit 0
        """);
    Job job = salloc("-n5 --mem 400");

    List<String> told = new ArrayList<>();
    for (int step = 0; step < 20; step++) {
      told.addAll(job.run("srun -n5 --fence-task-mem=8 bash task").told().lines().toList());
    }

    assertThat(
            told.stream()
                .filter(line -> line.contains("was killed"))
                .map(line -> line.replaceAll("process \\d+ \\S+|a process \\(name unknown\\)", "")))
        .hasSize(100)
        .doesNotHaveDuplicates();
    assertThat(told).filteredOn(line -> line.contains("It hit the task's limit")).hasSize(100);
    assertThat(Records.of(cluster, job.id(), "kill")).hasSize(100);
    letTheKernelLogKillsAgain();
  }

  @Test
  void aStormOfKillsIsSummedUp() {
    Job job = salloc("-n1");

    Result step =
        job.run("srun --fence-task-mem=8 bash -c 'for _ in {1..30}; do hog 12; done; true'");

    long inFull = step.told().lines().filter(line -> line.endsWith("was killed.")).count();
    long summed =
        Pattern.compile("(\\d+) more process")
            .matcher(step.told())
            .results()
            .mapToLong(match -> Long.parseLong(match.group(1)))
            .sum();
    assertThat(inFull).isLessThan(10);
    assertThat(inFull + summed).isEqualTo(30);
    assertThat(Records.of(cluster, job.id(), "kill")).hasSize(30);
    letTheKernelLogKillsAgain();
  }

  /** It describes only ten in five seconds, and the next test may need a process's name. */
  private void letTheKernelLogKillsAgain() {
    cluster.root("sleep 5").succeeds();
  }

  @Test
  void aProcessNameStaysTextInTheMessageAndTheRecords() {
    Job job = salloc("--mem 100");
    job.run("cp /usr/local/bin/hog $'\\e[2J\"%n\\n\\xff'").succeeds();

    Result step = job.run("srun ./$'\\e[2J\"%n\\n\\xff' 200").fails();

    assertThat(step.told()).contains("[2J", "%n", "was killed").doesNotContain("\033");
    assertThat(Records.of(cluster, job.id(), "kill").get(0).get("process").getAsString())
        .startsWith("\033[2J\"%n\n");
  }
}

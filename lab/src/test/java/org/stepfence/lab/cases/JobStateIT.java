package org.stepfence.lab.cases;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.stepfence.lab.Lab;
import org.stepfence.lab.Result;

/** Slurm learns that a job ran out of memory, and no other job ends with it. */
class JobStateIT extends TwoNodeCase {
  @Test
  @Tag("own-tree")
  void aKillInTheScriptEndsTheJobOutOfMemoryWhicheverLimitItWas() {
    cluster.config("Partition=grid JobMemoryCapPerNode=50");
    String own = submit("--mem 50", "hog 80; true");
    String capped = submit("-p grid --mem 400", "hog 80; true");
    String healthy = submit("--mem 50", "hog 10; exit 3");

    assertThat(cluster.endOf(own)).containsExactly(OUT_OF_MEMORY);
    assertThat(cluster.endOf(capped)).containsExactly(OUT_OF_MEMORY);
    assertThat(cluster.endOf(healthy)).containsExactly("FAILED 3:0");
    assertNothingLeft();
  }

  @Test
  void soDoesOneAtTheQuota() {
    assumeTrue(Lab.quotaHoldsTheSum(), "in Slurm's v2 tree only the service adds a user's jobs up");
    cluster.config("UserMemoryQuota=100 RequeueVictims=no");
    long killsBefore = kernelsKills();
    String first = submit("-w node1 --mem 100", "hog -r first 60 end; true");
    cluster.root("await first").succeeds();
    String second = submit("-w node1 --mem 100", "hog 60 end; true");
    cluster.await("grep -q 'was killed' /var/log/slurm/node1.log");
    cluster.root("touch end");

    List<String> ends = List.of(cluster.endOf(first).get(0), cluster.endOf(second).get(0));
    // Left to itself, the kernel sometimes kills the other hog too while the first one ends.
    boolean both = !Lab.service() && kernelsKills() - killsBefore > 1;
    assertThat(ends)
        .containsExactlyInAnyOrder(OUT_OF_MEMORY, both ? OUT_OF_MEMORY : "COMPLETED 0:0");
  }

  private long kernelsKills() {
    return Long.parseLong(cluster.root("cat /proc/vmstat").find("oom_kill (\\d+)"));
  }

  @Test
  void soDoesOneAtACapWhereSlurmSchedulesNoMemory() {
    twoNodesWith("memory=no");
    cluster.config("JobMemoryCapPerNode=50");

    assertThat(cluster.endOf(submit("", "hog 80; true"))).containsExactly(OUT_OF_MEMORY);
  }

  @Test
  @Tag("own-tree")
  void aJobOfSrunsOwnEndsOutOfMemoryToo() {
    Result step = cluster.alice("srun --mem 50 sh -c 'echo job $SLURM_JOB_ID; hog 80; true'");

    step.fails().prints("task 0: Out Of Memory");
    assertThat(cluster.endOf(step.find("^job (\\d+)"))).containsExactly(OUT_OF_MEMORY);
  }

  @Test
  void aScriptThatHandlesItsStepsKillCompletesAsUnderSlurm() {
    String job = submit("--mem 200", "srun --mem 50 hog 80 || echo handled");

    outputOf(job).prints("handled");
    assertThat(cluster.endOf(job)).containsExactly("COMPLETED 0:0");
  }

  // The element that starts last keeps the array's own id.
  @ParameterizedTest
  @ValueSource(ints = {0, 1})
  void endingAnArrayElementSparesTheOthers(int hogging) {
    String script =
        "[ $SLURM_ARRAY_TASK_ID = %d ] || exec hog -r healthy 1 end; await healthy; srun hog 80; await end";
    String array = submit("-a 0-1 -o %a.out --mem 50 --fence-oom=job", script.formatted(hogging));
    String culprit = array + "_" + hogging;

    assertThat(cluster.endOf(culprit)).containsExactly(OUT_OF_MEMORY);
    cluster.root("cat " + hogging + ".out").prints("job " + culprit + " step 0: out of memory");
    cluster.root("touch end");
    assertThat(cluster.endOf(array + "_" + (1 - hogging))).containsExactly("COMPLETED 0:0");
    assertNothingLeft();
  }

  @Test
  void aScriptWhoseJobIsEndedCanWriteItsExitCode() {
    // The signal may reach the script's child first.
    String script =
        "trap 'echo $? >code; exit' TERM; (hog 80; await never) & wait $!; echo $? >code";
    String job = submit("--mem 50 --fence-oom=job", script);

    outputOf(job).prints("The whole job is ended");
    assertThat(cluster.root("cat code").output()).isEqualTo("143");
    assertThat(cluster.endOf(job)).containsExactly(OUT_OF_MEMORY);
    assertNothingLeft();
  }

  @Test
  @Tag("slow")
  void aScriptIsEndedEvenIfTheControllerIsDown() {
    cluster.setup("slurm=MessageTimeout=10");
    String script =
        "trap 'touch ended; exit' TERM; touch up; (await go; hog 80; await never) & wait";
    String job = submit("--mem 50 --fence-oom=job", script);
    try {
      cluster.root("await up; lab-daemon stop slurmctld; touch go; await ended").succeeds();
    } finally {
      cluster.root("lab-daemon start slurmctld").succeeds();
    }

    cluster.awaitController();
    assertThat(cluster.endOf(job)).containsExactly(OUT_OF_MEMORY);
  }

  @Test
  void aKillInALaterComponentEndsAllOfAHeterogeneousJob() {
    String job =
        submit(
            "--fence-oom=job -w node1 -n1 : -w node2 -n1 --mem 50",
            "srun --het-group=1 hog 80; await never");

    outputOf(job).prints("job " + job + "+1 step 0: out of memory");
    assertThat(cluster.endOf(job)).containsExactly(OUT_OF_MEMORY, OUT_OF_MEMORY);
    assertNothingLeft();
  }

  @Test
  @Tag("slow")
  void aScrontabEntryRunsAgainAfterItsJobWasEnded() {
    assumeFalse(Lab.oldSlurm(), "Debian 12 has no scrontab");
    cluster.config("OnOOM=job");
    cluster.write(
        "table", "#SCRON --mem=50\n#SCRON -o /lab/batch.out\n* * * * * hog 80; await never\n");
    cluster.alice("scrontab table").succeeds();
    try {
      String job = cluster.root("squeue -h -o %i").output();

      cluster.await("grep -q 'The whole job is ended' batch.out");
      cluster.await("[[ $(scontrol -o show job " + job + ") == *' Restarts='[1-9]* ]]");

      cluster.alice("scrontab -l").neverPrints("DISABLED");
      assertThat(cluster.root("squeue -h -o %i").output()).isEqualTo(job);
    } finally {
      cluster.alice("scrontab -r");
    }
  }
}

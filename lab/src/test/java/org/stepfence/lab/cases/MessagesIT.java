package org.stepfence.lab.cases;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.stepfence.lab.Lab;
import org.stepfence.lab.Result;
import org.stepfence.lab.Running;

/** A kill is told once where the user looks, even if its own step has no reader. */
class MessagesIT extends TwoNodeCase {
  private static final String OUR_CALLS =
      "JOB_NOTIFY|JOB_INFO_SINGLE|CANCEL_JOB_STEP|KILL_JOB|COMPLETE_JOB_ALLOCATION";

  @ParameterizedTest
  @ValueSource(strings = {"mpirun.openmpi -np 4", "mpiexec.hydra -n 4"})
  void aRankThatIsKilledUnderALauncherOnTheSecondNodeIsInTheBatchOutput(String launcher) {
    // As in MPI_Init, the rank waits for the other node, which a launcher can end only once it is
    // up.
    cluster.write(
        "rank",
        """
        rank=${OMPI_COMM_WORLD_RANK:-$PMI_RANK}
        touch up.$rank
        [ $rank = 3 ] && await up.0 && exec hog 150
        await never
        """);
    Result job = sbatch("-N2 --ntasks-per-node=2 --mem 120", launcher + " sh rank");

    // The daemon's number in its step is no rank that the user knows.
    assertThat(Blamed.JOB.forKillIn(job).told())
        .containsPattern("node2: job \\d+ step 0: out of memory: process \\d+ 'hog' was killed")
        .containsOnlyOnce("was killed");
    assertNothingLeft();
  }

  @Test
  void aStepWhoseOutputIsDiscardedTellsTheBatchOutputAndAnyOtherStepTellsItOnce() {
    String script =
        """
        srun -N1 -w node2 --mem 40 hog 60 >/dev/null 2>&1
        srun -N1 -w node2 --mem 40 -o /dev/null hog 60
        srun -N1 -w node1 --mem 40 --export=NONE /usr/local/bin/hog 60 2>/dev/null
        srun -N1 -w node2 --mem 40 hog 60
        srun -N1 env 2>/dev/null | grep STDERR
        """;
    int before = cluster.calls("JOB_NOTIFY");
    Result job = sbatch("-N2 --mem 200", script).neverPrints("STDERR");

    assertThat(job.told().lines().filter(line -> line.contains("was killed")))
        .map(line -> line.replaceAll(".* (step \\d+):.*", "$1"))
        .containsExactly("step 0", "step 1", "step 2", "step 3");
    assertThat(cluster.calls("JOB_NOTIFY")).isEqualTo(before);
  }

  @Test
  void withNoBatchScriptItIsToldOnSallocsTerminal() {
    Running shell =
        cluster.start(
            "alice", "salloc -N2 --mem 40 sh -c 'srun -N1 -w node2 hog 60 2>/dev/null; await end'");

    shell.awaitOutput("when you submit the job");
    cluster.root("touch end");
    assertThat(Blamed.JOB.forKillIn(shell.finish()).told()).containsOnlyOnce("was killed");
  }

  @Test
  @Tag("slurm-v2")
  void aKillInAnAdoptedSessionIsInTheBatchOutput() {
    assumeTrue(!Lab.ownTree() && !Lab.v1(), "this adopts a process as pam_slurm_adopt does on v2");
    String array = submit("-a 7 -N2 --mem 50", "srun true; touch up; await end");
    cluster.root("await up").succeeds();

    // Slurm 26.05 does not name the job's folder by its id, and makes task_special only to adopt.
    String extern = "/sys/fs/cgroup/system.slice/node2_slurmstepd.scope/*/step_extern/user";
    cluster
        .root(
            "cd %s && mkdir -p task_special && echo $$ >task_special/cgroup.procs".formatted(extern)
                + " && echo 0 >/proc/self/oom_score_adj && echo adopted && setpriv --reuid alice hog 80")
        .prints("adopted");
    cluster.await("grep -q 'when you submit' batch.out");
    cluster.root("touch end");

    assertThat(outputOf(array).told())
        .contains("node2: job " + array + "_7 step extern: out of memory")
        .containsOnlyOnce("was killed");
    assertThat(cluster.endOf(array)).containsExactly("COMPLETED 0:0");
  }

  @Test
  void killsOnEveryNodeCostTheControllerNoMoreThanOne() {
    String step =
        "srun -N2 --mem 40 --fence-oom=step sh -c '%s hog 60; await never' 2>/dev/null; touch done$SLURM_JOB_ID; await end";
    for (String who : List.of("[ $SLURM_PROCID = 1 ] &&", "")) {
      int before = cluster.calls(OUR_CALLS);
      cluster.root("await done" + submit("-N2 --mem 200", step.formatted(who))).succeeds();
      // Ending a step takes two calls, and srun adds one if it hears of that before its tasks end.
      assertThat(cluster.calls(OUR_CALLS) - before).isBetween(2, 3);
    }
    cluster.root("touch end");
    assertNothingLeft();
  }

  @Test
  void aReaderThatHasStoppedHoldsUpNothingAndMissesNothing() {
    cluster.write(
        "task",
        """
        yes 0123456789 >&2 &
        until [ "$written" = "$(grep wchar /proc/$!/io)" ]; do written=$(grep wchar /proc/$!/io); sleep 1; done
        kill $!
        for _ in 1 2 3 4; do hog 60 & wait $!; done 2>/dev/null
        exec hog -r task.0 1 never
        """);
    // At a limit that slurmstepd is under too, the kernel sometimes kills one process more.
    Running step =
        cluster.start(
            "alice",
            "srun --mem 200 --fence-task-mem=40 sh task 2>&1 | { await read; grep -o 'stepfence.*'; }");
    cluster.root("await task.0").succeeds();

    cluster.await("[[ $(grep -c 'was killed[.]$' /var/log/slurm/node1.log) == 4 ]]");
    cluster.root("scancel -u alice").succeeds();
    cluster.await("[ ! -e task.0/exe ]");
    cluster.root("touch read");

    assertThat(step.finish().lines()).filteredOn(line -> line.endsWith("was killed.")).hasSize(4);
    assertThat(cluster.slurmdLog()).doesNotContain("did not answer in time");
    assertNothingLeft();
  }

  @Test
  void aJobIsToldOnceThatItHasReachedMaxProcesses() {
    cluster.config("MaxProcesses=20");

    assertThat(cluster.alice("srun spawn 5").succeeds().told()).isEmpty();
    assertThat(cluster.alice("srun sh -c 'spawn 40; spawn 40'").told())
        .containsOnlyOnce("the site's limit of 20")
        .contains("MaxProcesses=20");
  }
}

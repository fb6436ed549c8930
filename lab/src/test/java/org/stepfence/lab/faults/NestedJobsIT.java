package org.stepfence.lab.faults;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A job that is submitted from another job, and so starts with that one's environment. */
class NestedJobsIT extends FaultCase {
  private static final String OPTIONS =
      "--fence-task-mem=50M --fence-min-task-mem=40M --fence-oom=step --fence-report"
          + " --fence-signal=USR1@80% --fence-retry-mem=300";

  private static final String VARIABLE = "SLURM_SPANK__SLURM_SPANK_OPTION_stepfence_fence_task_mem";

  /** Each way to start a job, with room for its options. Its task adds a line to a file. */
  private static final List<String> JOBS =
      List.of(
          "sbatch -Q -o /dev/null %s --wrap='srun sh task'",
          "salloc -Q %s srun sh task", "env -u SLURM_JOB_ID -u SLURM_JOBID srun -Q %s sh task");

  private List<String> run(String first, String script) {
    cluster.write("/lab/task", "echo $STEPFENCE_TASK_MEM $(env | grep -o 'OPTION_.*') >>seen\n");
    cluster.write("/lab/first", "#!/bin/sh -e\n" + script + "\n");
    cluster.alice(first + " sh first").succeeds();
    cluster.awaitEmptyQueue();
    return cluster.root("cat seen").succeeds().lines();
  }

  private static String secondJobs(String options) {
    return String.join("\n", JOBS.stream().map(job -> job.formatted(options)).toList());
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "sh -c 'sbatch -Q -o out %s --wrap=\"$*\"' -",
        "sh -c 'sbatch -Q -o out --export=NONE %s --wrap=\"export SLURM_EXPORT_ENV=ALL; $*\"' -",
        "salloc -Q %s",
        "srun -Q %s",
        "salloc -Q %s srun --fence-task-mem=70M"
      })
  void aSecondJobHasNoneOfTheFirstsOptions(String first) {
    assertThat(run(first.formatted(OPTIONS), secondJobs(""))).containsExactly("200", "200", "200");
  }

  @Test
  void aSecondJobHasItsOwnOptionsAndTheFirstsStepsKeepTheirs() {
    String script = secondJobs("--fence-task-mem=50M") + "\nsrun sh task";

    assertThat(run("salloc -Q --fence-task-mem=60M", script))
        .map(line -> line.split(" ", -1)[0])
        .containsExactlyInAnyOrder("50", "50", "50", "60");
  }

  @Test
  void aSecondJobThatRepeatsAnOptionPassesItOnToNoThird() {
    String second = "salloc -Q --fence-task-mem=50M " + JOBS.get(1).formatted("");

    assertThat(run("salloc -Q --fence-task-mem=50M", second)).containsExactly("200");
  }

  @Test
  void anOptionThatTheUserPutsIntoTheEnvironmentHoldsAtAnyDepth() {
    String second = JOBS.get(1).formatted("");
    String script = second + "\nsalloc -Q --fence-task-mem=60M env " + VARIABLE + "=70M " + second;

    assertThat(run(VARIABLE + "=50M salloc -Q", script))
        .map(line -> line.split(" ", -1)[0])
        .containsExactly("50", "70");
  }

  @Test
  void onlyAnArraysElementHasAnElementsNameOnItsOtherNodes() {
    cluster.setup("nodes=2");
    cluster.write(
        "/lab/job",
        """
        #!/bin/sh
        [ "$1" ] || sbatch --parsable -N2 -o /dev/null job plain >second
        SLURM_ARRAY_TASK_ID=9 srun true
        touch up.$1; await go
        """);
    String array = cluster.alice("sbatch --parsable -a 7 -N2 -o /dev/null job").succeeds().output();
    String plain = cluster.root("await up.; await up.plain; cat second").succeeds().output();

    String states = "/run/stepfence/node{1,2}/jobs/{%s,%s}/job".formatted(array, plain);
    assertThat(cluster.root("sed -n s/^name=//p " + states).lines())
        .containsExactly(array + "_7", plain, array + "_7", plain);
    release();
  }
}

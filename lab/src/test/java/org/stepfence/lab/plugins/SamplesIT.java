package org.stepfence.lab.plugins;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.stepfence.lab.Lab;
import org.stepfence.lab.Result;

/** The everyday uses of SPANK that the integration tests of slurm-spank-rs also cover. */
class SamplesIT extends PluginCase {
  @BeforeEach
  void sampler() throws IOException {
    cluster.config(install("Sampler") + " tags=one,two", "Plugin=" + EXAMPLES + "renice.jar");
  }

  @Test
  void slurmdStartsWithThePluginAndItsArguments() {
    cluster.root("lab-daemon stop slurmd; lab-daemon start slurmd").succeeds();
    cluster.alice("srun true").succeeds();
    cluster.assertIdle();
    assertThat(cluster.slurmdLog()).contains("Sampler: tags [one, two]");
  }

  @Test
  void wordsArePutBeforeTheCommand() {
    assumeFalse(Lab.oldSlurm(), "Slurm 22.05 cannot prepend");
    assertThat(cluster.alice("srun --sample=wrap nothing here").succeeds().output())
        .isEqualTo("wrapped nothing here");
  }

  @Test
  void theStepsItemsAreToldBeforeItsTasksExist() {
    Result job =
        cluster.alice(
            "salloc -Q -c4 --mem=120 bash -c 'id; srun true; echo job=$SLURM_JOB_ID;"
                + " srun -O -n24 -c4 --sample=items sh -c \"echo \\$SLURM_PROCID=\\$\\$\"'");

    String gid = job.find("gid=(\\d+)");
    job.succeeds()
        .prints(
            "step %s.1 of %s:%s, with [%s"
                .formatted(job.find("job=(\\d+)"), job.find("uid=(\\d+)"), gid, gid),
            "node 0 of 1, 24 of 24 tasks, 4 CPUs each",
            "4 CPUs, cores 0-3 and 0-3",
            "memory 120 MiB and 120 MiB, running [",
            "sh, -c, echo $SLURM_PROCID=$$]",
            "rank 5 has pid %s, found true".formatted(job.find("(?m)^5=(\\d+)")));
  }

  @Test
  void eachCommandHasItsOwnHelpAndEveryPluginsOptions() {
    for (String command : List.of("srun", "sbatch", "salloc")) {
      assertThat(cluster.alice(command + " --help").succeeds().output())
          .containsPattern(
              "--sample=NAME +Choose a sample for the " + (command.equals("srun") ? "step" : "job"))
          .contains("--welcome=WHO", "--renice=N");
    }
  }

  @Test
  void aFailureAnywhereIsToldAndRunsNothing() {
    for (String place : List.of("client", "step", "task")) {
      Result job = cluster.alice("srun -n2 --sample=fail-in-" + place + " touch ran");
      assertThat(job.status()).isEqualTo(1);
      assertThat(job.told()).containsOnlyOnce("sampler: failing as asked");
    }
    cluster.root("test ! -e ran").succeeds();
    cluster.assertIdle();
  }

  @Test
  void optionsReadTheSameInTheClientAndOnTheNode() {
    cluster
        .alice("srun --sample=options --sample-flag --sample-words='a b,c' true")
        .succeeds()
        .prints("client has Optional[[a b, c]] true", "node has Optional[[a b, c]] true");
  }

  @Test
  void variablesAreReadKeptAddedAndReplaced() {
    assertThat(
            cluster
                .alice(
                    "KEPT=old REPLACED=old srun --sample=variables sh -c 'echo $KEPT $ADDED $REPLACED'")
                .lines())
        .containsExactlyInAnyOrder("stepfence: found old", "old new new");
  }

  @Test
  void theJobControlEnvironmentReachesTheProlog() {
    cluster.alice("srun --sample=job-control true").succeeds();
    assertThat(cluster.root("cat control").output()).isEqualTo("first for alice");
  }

  @Test
  void whatIsToldBeforeTheForkComesOnceAndInOrderAlsoWithARefusal() {
    assertThat(cluster.alice("CHATTY=1 srun -n2 --welcome=you true").succeeds().lines())
        .containsExactly("stepfence: in init", "stepfence: hello, you");
    assertThat(cluster.alice("CHATTY=1 srun --sample=fail-in-step true").fails().lines())
        .containsSubsequence("stepfence: in init", "stepfence: sampler: failing as asked");
    cluster
        .alice("CHATTY=1 sbatch -W -o out --welcome=you --wrap=true; cat out")
        .prints("in init", "hello, you");
  }
}

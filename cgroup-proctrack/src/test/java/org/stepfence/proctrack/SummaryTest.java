package org.stepfence.proctrack;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.stepfence.accounting.AdminComment;
import org.stepfence.accounting.Packed;
import org.stepfence.accounting.slurm.Accounting;
import org.stepfence.api.Refusal;
import org.stepfence.api.Size;
import org.stepfence.api.StepId;
import org.stepfence.proctrack.config.Lines;
import org.stepfence.proctrack.kernel.Threads;
import org.stepfence.spi.Slurm;

/** A batch job's report and comment, on one node. */
class SummaryTest {
  private FakeNode node;
  private FakeStep script;

  @BeforeEach
  void boot(@TempDir Path folder) {
    node = Ways.OWN_V2.node(folder, "");
  }

  private void submit(long mib, String request) {
    script =
        new FakeStep(node, 1, mib, StepId.Special.BATCH, mib)
            .with(
                step -> {
                  step.taskCount = 1;
                  step.report = Optional.of(true);
                  step.slurm.variables.put("SLURM_JOB_NUM_NODES", "1");
                  step.slurm.variables.put("SLURM_STEPFENCE_PER_CPU", "none");
                  step.slurm.variables.put(
                      "SLURM_MEM_PER_" + request.split("=", -1)[0], request.split("=", -1)[1]);
                });
    script.start();
  }

  private FakeStep unstarted(int id, long mib, String option) {
    FakeStep srun = node.step(1, script.jobMem, id, mib);
    srun.report = Optional.of(true);
    srun.slurm.variables.putAll(script.slurm.variables);
    srun.slurm.variables.putAll(script.environment);
    srun.slurm.variables.put("SLURM_STEPFENCE_SRUN", "step " + option);
    return srun;
  }

  private FakeStep srun(int id, long mib, String option, long usedMib) {
    FakeStep srun = unstarted(id, mib, option).start();
    node.use(srun.fence.stepCgroup(), usedMib, 0, 0);
    return srun;
  }

  private String end(long usedMib) {
    node.use(script.fence.jobCgroup(), usedMib, 0, 0);
    script.end();
    return script.output();
  }

  @Test
  void stepsThatRanSideBySideStillFitAndPrintNoReportsOfTheirOwn() {
    submit(1000, "NODE=1000");
    List<FakeStep> steps =
        List.of(srun(0, 300, "--mem=300=", 200), srun(1, 300, "--mem=300=", 150));
    steps.forEach(FakeStep::end);
    srun(2, 300, "--mem=300=", 10).end();

    assertThat(end(350)).contains("ask for --mem=600M").containsOnlyOnce("next time");
    assertThat(steps).allMatch(step -> step.told.isEmpty());
  }

  @Test
  void aLaunchThatIsRepeatedCountsOnce() {
    submit(1000, "NODE=1000");
    FakeStep repeated = srun(0, 300, "--mem=300=", 10);
    repeated.plugin.abandoned();
    repeated.launch().end();
    srun(1, 400, "--mem=400=", 10).end();

    assertThat(end(20)).contains("ask for --mem=400M");
  }

  @Test
  void aRefusedStepDoesNotCountBesideLaterOnes() {
    submit(1000, "NODE=1000");
    FakeStep refused = unstarted(0, 300, "--mem=300=");
    refused.minTaskMemory = Optional.of(Size.ofMebibytes(200));
    assertThatThrownBy(refused::start).isInstanceOf(Refusal.class);
    refused.end();
    srun(1, 400, "--mem=400=", 10).end();

    assertThat(end(20)).contains("ask for --mem=400M");
  }

  @Test
  void aStepThatOutlivesTheScriptCountsToo() {
    submit(1000, "NODE=1000");
    srun(0, 700, "--mem=700=", 10);
    assertThat(end(20)).contains("ask for --mem=704M");
  }

  /** The step has one of the job's four CPUs. The last word is an argument of its program. */
  @ParameterizedTest
  @ValueSource(strings = {"", "--mem-per-cpu=200=prog", "--mem=150="})
  void aStepOnOneCpuDecidesTheMemoryForEach(String word) {
    submit(800, "CPU=200");
    srun(0, 200, word, 150).end();
    assertThat(end(155)).contains("ask for --mem-per-cpu=176M").doesNotContain("--mem=");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "JobMemoryCapPerNode=200 | 190 | ask for --mem=200M: it came close to the site's cap",
        "JobMemoryCapPerNode=200 | 100 | ask for --mem=120M",
        "                        | 990 | ask for --mem=1000M, or more: it came close to the job's limit"
      })
  void theAdviceStaysWithinWhatTheJobCanHave(String config, long usedMib, String advice) {
    node.config = config == null ? "" : config;
    submit(1000, "NODE=1000");
    assertThat(end(usedMib)).contains(advice);
  }

  /** Slurm gave the job four CPUs of 100M. */
  @ParameterizedTest
  @CsvSource({
    "100M, --mem-per-cpu=72M",
    "200M, --mem-per-cpu=144M",
    "50M, --mem=288M",
    "'', --mem=288M"
  })
  void theFigureForEachCpuIsForTheCpusThatItsUserAskedFor(String submitted, String figure) {
    submit(400, "CPU=100");
    script.slurm.variables.put("SLURM_STEPFENCE_PER_CPU", submitted);
    assertThat(end(250)).contains("ask for " + figure);
  }

  @Test
  void aJobWhoseShimDoesNotSayItsNodesGetsNoFigure() {
    submit(1000, "NODE=1000");
    script.slurm.variables.clear();
    assertThat(end(100)).contains("no figure is safe").doesNotContain("ask for");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "RUNNING | ''                                          | controller",
        "TIMEOUT | ''                                          | database",
        "RUNNING | stepfence v1 need=1m limit=none advice=more | controller",
        "RUNNING | stepfence v1 need=1M limit=none advice=more ticket 7 |",
        "RUNNING | JS1:Short                                   |",
        "PENDING | ''                                          |"
      })
  void theCommentGoesWhereSlurmTakesItAndReplacesOnlyOurOwn(
      String state, String before, String route) {
    node.config = "AdminComment=yes";
    node.accounting.queued.add(
        new Accounting.Queued(1, "1_5", 1500, 1500, state, 1, "node1", before, 0));
    endedInDatabase("1_5", before);
    submit(1000, "NODE=1000");
    end(100);

    assertThat(node.accounting.writes)
        .isEqualTo(
            route == null
                ? List.of()
                : List.of(
                    route
                        + " 1_5 stepfence v1 need=100M limit=1000M asked=1000M end=completed advice=--mem=120M"));
  }

  @ParameterizedTest
  @CsvSource({"COMPLETING, 1", "RUNNING, 0", "COMPLETED, 0"})
  void aRequeuedRunGetsItsCommentButNeverGivesItToTheNextRun(String state, int writes) {
    node.config = "AdminComment=yes";
    node.accounting.queued.add(new Accounting.Queued(1, "1", 1500, 1500, state, 1, "node1", "", 1));
    endedInDatabase("1", "");
    submit(1000, "NODE=1000");
    end(100);

    assertThat(node.accounting.writes)
        .hasSize(writes)
        .allMatch(write -> write.startsWith("database"));
  }

  @ParameterizedTest
  @CsvSource({"0, '', true", "0, ticket 7, false", "1, '', false"})
  void aRunningJobsCommentGoesThroughTheShimUnlessItIsAnothersOrOfALaterRun(
      long restarts, String before, boolean isWritten) {
    node.config = "AdminComment=yes";
    node.accounting.down = true;
    submit(1000, "NODE=1000");
    script.slurm.running = new Slurm.Running(restarts, before);
    end(100);

    assertThat(script.slurm.calls.stream().filter(call -> call.startsWith("comment stepfence v1")))
        .hasSize(isWritten ? 1 : 0);
    // Only the later run leaves the comment to Slurm's commands, which are down.
    assertThat(node.store.folder().resolve("comments/1").toFile().exists()).isEqualTo(restarts > 0);
  }

  private void endedInDatabase(String shown, String comment) {
    node.accounting.accounted.add(
        new Accounting.Accounted(
            1,
            shown,
            1500,
            "alice",
            "",
            "",
            1,
            Optional.of(Instant.EPOCH),
            comment,
            "",
            Accounting.Resources.UNKNOWN));
  }

  @Test
  void aCommentThatSlurmdbdRefusesIsWrittenAgain() {
    node.config = "AdminComment=yes";
    endedInDatabase("1", "");
    node.accounting.refusesNextWrite = true;
    submit(1000, "NODE=1000");
    end(100);

    assertThat(Threads.until(Duration.ofSeconds(20), () -> !node.accounting.writes.isEmpty()))
        .isTrue();
  }

  @Test
  void aSweepWritesTheCommentThatAStepsOwnJvmCouldNot() {
    node.config = "AdminComment=yes";
    endedInDatabase("1", "");
    node.accounting.down = true;
    submit(1000, "NODE=1000");
    end(100);
    assertThat(node.accounting.writes).isEmpty();
    assertThat(node.store.folder().resolve("leftovers/sweep")).exists();

    node.accounting.down = false;
    node.command.sweep(Lines.rules(node.config), false);
    node.command.sweep(Lines.rules(node.config), false);

    assertThat(node.accounting.writes)
        .singleElement()
        .asString()
        .startsWith("database 1 stepfence v1 need=100M");
  }

  @Test
  void theFormatOfJobstatsHasEachNodeAndOurLine() {
    node.config = "AdminComment=jobstats";
    node.accounting.queued.add(
        new Accounting.Queued(1, "1", 1500, 1500, "RUNNING", 1, "node1", "", 0));
    submit(1000, "NODE=1000");
    end(100);

    String comment = node.accounting.writes.get(0).substring("controller 1 ".length());
    assertThat(Packed.unpack(comment.substring("JS1:".length()), 1000))
        .contains(
            "\"gpus\":0,\"nodes\":{\"node1\":{\"used_memory\":104857600,\"total_memory\":1048576000");
    assertThat(AdminComment.read(comment).orElseThrow().advice()).isEqualTo("--mem=120M");
    assertThat(AdminComment.isEmptyOrOurs(comment)).isTrue();
  }
}

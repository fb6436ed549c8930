package org.stepfence.proctrack;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.stepfence.api.ExitStatus;
import org.stepfence.api.JobEnd;
import org.stepfence.api.StepId;
import org.stepfence.spi.StepEvent;

/** What a job's end and its signal do to its advice. */
class JobEndTest {
  private FakeNode node;

  @BeforeEach
  void boot(@TempDir Path folder) {
    node = Ways.OWN_V2.node(folder, "");
  }

  private FakeStep script() {
    return new FakeStep(node, 1, 1000, StepId.Special.BATCH, 1000)
        .with(
            step -> {
              step.taskCount = 1;
              step.wantsSummary = true;
              step.report = Optional.of(true);
              step.slurm.variables.put("SLURM_JOB_NUM_NODES", "1");
            });
  }

  private StepEvent.Summary end(FakeStep script, long usedMib) {
    node.use(script.fence.jobCgroup(), usedMib, 0, 0);
    script.end();
    return (StepEvent.Summary) script.events.get(script.events.size() - 1);
  }

  @ParameterizedTest
  @CsvSource({
    "0, false,          , COMPLETED, 0",
    "3, false,          , FAILED,    0",
    "0, true,  TIMEOUT,   TIMEOUT,   1",
    "1, true,  CANCELLED, CANCELLED, 1",
    "0, true,           , STOPPED,   1"
  })
  void onlyAJobThatCompletedGetsAFigureAndOnlyOneThatSlurmStoppedCostsACall(
      int exitCode, boolean stopped, JobEnd controllerSays, JobEnd expected, int calls) {
    FakeStep script = script().start();
    script.worst = new ExitStatus.Exited(exitCode);
    script.stopped = stopped;
    script.slurm.jobEnd = controllerSays;

    StepEvent.Summary summary = end(script, 100);

    assertThat(summary.end()).isEqualTo(expected);
    assertThat(summary.finishedWell()).isEqualTo(expected == JobEnd.COMPLETED);
    assertThat(summary.advisedOption().isPresent()).isEqualTo(expected == JobEnd.COMPLETED);
    assertThat(script.output()).contains("ended     " + expected);
    assertThat(script.slurm.calls).hasSize(calls);
  }

  @Test
  void aStepThatFailedSpoilsAJobThatWentOn() {
    FakeStep script = script().start();
    FakeStep srun = node.step(1, 1000, 0, 1000);
    srun.slurm.variables.putAll(script.environment);
    srun.start().worst = new ExitStatus.Signaled(11, false);
    srun.end();

    assertThat(end(script, 100).finishedWell()).isFalse();
    assertThat(script.output()).contains("since step 0 did not complete").doesNotContain("ask for");
  }

  @Test
  void aSignalledJobIsAdvisedMoreThoughItExitsWithZero() {
    FakeStep script = script().with(step -> step.signal = Optional.of("B:USR1@50%")).start();
    node.use(script.fence.jobCgroup(), 600, 0, 0);
    node.pass(Duration.ofSeconds(2));

    StepEvent.Summary summary = end(script, 600);

    assertThat(summary.wasSignalled()).isTrue();
    assertThat(summary.advisedOption()).contains("--mem=2G");
  }

  @ParameterizedTest
  @CsvSource({"100, --mem=224M", "490, --mem=1000M", "600, --mem=1344M"})
  void theFigureStaysBelowTheWarningAndPassesTheRequestOnlyIfThatWasWarned(
      long mib, String figure) {
    node.config = "WarnAt=50%";
    assertThat(end(script().start(), mib).advisedOption()).contains(figure);
  }
}

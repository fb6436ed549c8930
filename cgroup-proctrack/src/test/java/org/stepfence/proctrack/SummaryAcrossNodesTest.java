package org.stepfence.proctrack;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.stepfence.api.Refusal;
import org.stepfence.api.StepId;
import org.stepfence.proctrack.kernel.Threads;

/** A batch job's report, when other nodes' figures have to reach its script on node1. */
class SummaryAcrossNodesTest {
  @TempDir Path folder;
  private FakeStep script;
  private int steps;

  private static void loseMessages(FakeStep step) {
    step.slurm.beforeForward =
        node -> {
          throw new Refusal("slurmd did not answer");
        };
  }

  private void submit(int nodes) {
    FakeNode node = Ways.OWN_V2.node(folder, "");
    script = new FakeStep(node, 1, 1000, StepId.Special.BATCH, 1000);
    script.taskCount = 1;
    script.report = Optional.of(true);
    script.slurm.variables.put("SLURM_JOB_NUM_NODES", "" + nodes);
    script.slurm.variables.put("SLURM_JOB_NODELIST", "node[1-" + nodes + "]");
    script.slurm.variables.put("SLURM_MEM_PER_NODE", "1000");
    script.start();
    Path socket = node.store.job("node1", 1).file("1500-batch.sock");
    assertThat(Threads.until(Duration.ofSeconds(20), () -> Files.exists(socket))).isTrue();
  }

  /** Runs a step on the nodes from one number to another, one node after the other. */
  private void srun(int from, int to, long usedMib, Consumer<FakeStep> change) {
    int id = steps++;
    for (int number : IntStream.rangeClosed(from, to).toArray()) {
      FakeStep step = script.node.step(1, 1000, id, 1000);
      step.nodeName = "node" + number;
      step.nodeId = number - from;
      step.nodeCount = to - from + 1;
      step.slurm.variables.putAll(script.slurm.variables);
      step.slurm.variables.putAll(script.environment);
      step.slurm.variables.put("SLURM_STEP_NODELIST", "node[" + from + "-" + to + "]");
      step.with(change).start();
      script.node.use(step.fence.stepCgroup(), usedMib, 0, 0);
      step.end();
    }
  }

  private void srun(int from, int to, long usedMib) {
    srun(from, to, usedMib, step -> {});
  }

  private String reportAfterWaiting(Duration atMost) {
    script.timeLeft = atMost.multipliedBy(3);
    script.end();
    assertThat(script.slurm.calls).isEmpty();
    return script.output();
  }

  private void expectAFigureThatCoversTheLargeStep() {
    assertThat(reportAfterWaiting(Duration.ofSeconds(5)))
        .contains("ask for --mem=576M")
        .doesNotContain("missing");
  }

  private void expectNoFigureForWantOf(String nodes) {
    assertThat(reportAfterWaiting(Duration.ofMillis(500)))
        .contains("missing   " + nodes + " did not answer", "no figure is safe")
        .doesNotContain("ask for");
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2})
  void aLastStepWhoseMessagesAreLostLeavesNoFigure(int firstNode) {
    submit(3);
    srun(1, 3, 10);
    srun(firstNode, 2, 500, SummaryAcrossNodesTest::loseMessages);

    expectNoFigureForWantOf("node2");
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2})
  void aLaterMessageMakesUpForLostOnes(int firstNode) {
    submit(2);
    srun(firstNode, 2, 500, SummaryAcrossNodesTest::loseMessages);
    srun(2, 2, 10);

    expectAFigureThatCoversTheLargeStep();
  }

  @Test
  void aNodeThatCannotBeAskedMayHaveRunAnotherStep() {
    submit(2);
    srun(1, 2, 10);
    loseMessages(script);

    expectNoFigureForWantOf("node2");
  }

  @Test
  void aJobTooLargeToAskEachNodeStillMissesAStepThatRanOnTheFirstToo() {
    submit(258);
    srun(1, 258, 10);
    srun(1, 2, 500, SummaryAcrossNodesTest::loseMessages);
    List<String> asked = new CopyOnWriteArrayList<>();
    script.slurm.beforeForward = asked::add;

    expectNoFigureForWantOf("node2");
    assertThat(asked).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aStepThatWasStartedFromOutsideTheScriptCounts(boolean last) {
    Consumer<FakeStep> outside = step -> step.slurm.variables.remove("SLURM_STEPFENCE_SUMMARY");
    submit(2);
    srun(last ? 1 : 2, 2, last ? 10 : 500, last ? step -> {} : outside);
    srun(2, 2, last ? 500 : 10, last ? outside : step -> {});

    expectAFigureThatCoversTheLargeStep();
  }

  @Test
  void aStepThatRunsOnTheFirstNodeTooSendsOnlyItsEnd() {
    List<String> messages = new CopyOnWriteArrayList<>();
    submit(3);
    srun(1, 3, 10, step -> step.slurm.beforeForward = messages::add);
    srun(1, 3, 500, step -> step.slurm.beforeForward = messages::add);

    expectAFigureThatCoversTheLargeStep();
    assertThat(messages).hasSize(2 * 2);
  }
}

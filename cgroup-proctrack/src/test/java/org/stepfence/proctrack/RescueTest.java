package org.stepfence.proctrack;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.stepfence.api.Size;
import org.stepfence.api.StepId;
import org.stepfence.proctrack.job.Job;
import org.stepfence.proctrack.kernel.Threads;

/** {@code --fence-signal} and {@code --fence-retry-mem}, on one node. */
class RescueTest {
  @TempDir Path folder;

  @ParameterizedTest
  @EnumSource(Ways.class)
  void theSignalComesOnceBeforeAFastProgramIsKilledAndNeverForCache(Ways way) {
    FakeNode node = way.node(folder, "");
    FakeStep step =
        node.step(1, 400, 0, 200).with(it -> it.signal = Optional.of("sigkill@80%")).start();
    node.use(step.fence.stepCgroup(), 20, 0, 180);
    node.pass(Duration.ofSeconds(3));
    long mib = 20;
    // 100 MiB a second.
    while (node.kernel.isAlive(step.pid(0)) && mib < 200) {
      mib++;
      node.use(step.fence.stepCgroup(), mib, 0, 200 - mib);
      node.pass(Duration.ofMillis(10));
    }
    assertThat(mib).isBetween(160L, 163L);

    Threads.until(Duration.ofSeconds(30), () -> !step.told.isEmpty());
    node.startAnotherJvm();
    step.resume();
    node.pass(Duration.ofSeconds(3));
    assertThat(step.told)
        .singleElement()
        .asString()
        .contains("% of the step's limit of 200 MiB", "Sent SIGKILL to the step");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "NODE=100 |                        | 50,200,400 | requeue;--mem=200M         | false | requeued to run with --mem=200M",
        "CPU=50   |                        | 50,75      | requeue;--mem-per-cpu=75M  | false | ran out of memory with --mem-per-cpu=50M",
        "NODE=100 |                        | 100        |                                    | true  | no size is above its --mem=100M",
        "NODE=100 | cap                    | 200        |                                    | false | would not raise the site's cap",
        "NODE=100 | no requeue             | 200        |                                    | false | submit it with --requeue",
        "NODE=100 | trial rejects          | 200        |                                    | true  | Slurm rejects --mem=200M: 'too much'",
        "NODE=100 | trial rejects all      | 200        | requeue;--mem=200M         | false | requeued",
        "NODE=100 | update rejects         | 200        | requeue;cancel             | false | the job is cancelled",
        "NODE=100 | update and cancel fail | 200        | requeue                    | false | cannot cancel it either: denied",
        "NODE=100 | squeue fails after     | 200        | requeue;--mem=200M         | false | requeued to run with --mem=200M",
        "NODE=100 | cancelled              | 200        |                                    | false | has been cancelled",
        "NODE=100 | cancelled meanwhile    | 200        |                                    | false | has been cancelled",
        "NODE=100 | restarted often        | 200        |                                    | true  | restarted 99 times",
        "GPU=100  |                        | 200        |                                    | false | neither --mem nor --mem-per-cpu"
      })
  void twoKillsRequeueOnceOrSayWhyNot(
      String request, String twist, String sizes, String changes, boolean ends, String told) {
    FakeNode node = Ways.OWN_V2.node(folder, "cap".equals(twist) ? "JobMemoryCapPerNode=80" : "");
    node.requeuer.state = "cancelled".equals(twist) ? "COMPLETING" : "RUNNING";
    node.requeuer.minMemory = Long.parseLong(request.split("=", -1)[1]);
    node.requeuer.isCancelledMeanwhile = "cancelled meanwhile".equals(twist);
    node.requeuer.mayRequeue = !"no requeue".equals(twist);
    node.requeuer.restarts = "restarted often".equals(twist) ? 99 : 0;
    node.requeuer.mostMibInTrial =
        "trial rejects".equals(twist) ? 150 : "trial rejects all".equals(twist) ? 0 : 1000;
    node.requeuer.mostMibInUpdate = twist != null && twist.startsWith("update") ? 150 : 1000;
    node.requeuer.failsToCancel = "update and cancel fail".equals(twist);
    node.requeuer.failsOneLookAfterRequeue = "squeue fails after".equals(twist);
    FakeStep script = new FakeStep(node, 1, 100, StepId.Special.BATCH, 100);
    script.retryMemory = Optional.of(Stream.of(sizes.split(",", -1)).map(Size::parse).toList());
    script.slurm.variables.put(
        "SLURM_MEM_PER_" + request.split("=", -1)[0], request.split("=", -1)[1]);
    script.start();

    node.oomKill(script.pid(0), script.fence.jobCgroup(), true);
    node.pass(Duration.ofSeconds(1));
    node.oomKill(script.pid(1), script.fence.jobCgroup(), true);
    script.end();

    assertThat(String.join(";", node.requeuer.changes)).isEqualTo(changes == null ? "" : changes);
    assertThat(script.cancelled).isEqualTo(ends ? List.of("job") : List.of());
    assertThat(script.output()).containsOnlyOnce(told);
    assertThat(script.output().contains("no retry")).isEqualTo(changes == null);
  }

  @Test
  void aStepThatStartsInAJobAboveTheLineIsNotSignalledForIt() {
    FakeNode node = Ways.OWN_V2.node(folder, "");
    node.use(node.step(1, 400, 0, 400).start().fence.jobCgroup(), 0, 350, 0);
    FakeStep later =
        node.step(1, 400, 1, 400).with(it -> it.signal = Optional.of("KILL@80%")).start();
    node.pass(Duration.ofSeconds(3));
    assertThat(node.kernel.isAlive(later.pid(0))).isTrue();
  }

  @Test
  void theScriptOfARequeuedJobFindsNoMarksOfTheEarlierRun() {
    FakeNode node = Ways.OWN_V2.node(folder, "");
    node.step(1, 400, 0, 400).start().end();
    Job job = node.store.job("node1", 1);
    job.mark(Job.Mark.TOLD_OF_STALL);
    new FakeStep(node, 1, 400, StepId.Special.BATCH, 400).start();
    assertThat(job.has(Job.Mark.TOLD_OF_STALL)).isFalse();
  }
}

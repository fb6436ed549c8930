package org.stepfence.proctrack;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.stepfence.api.StepId;
import org.stepfence.proctrack.config.Setting.OomPolicy;

/** A kernel without three files that Linux 4.18, on which RHEL 8's is based, does not have. */
class OldKernelTest {
  @TempDir Path folder;

  private FakeNode node(Ways way) {
    FakeNode node = way.node(folder, "");
    node.kernel.lack("memory.peak", "cgroup.kill", "memory.pressure");
    return node;
  }

  @ParameterizedTest
  @EnumSource
  void aKillIsToldWithItsLimitAndWithNoPeakThatTheKernelDidNotGive(Ways way) {
    FakeNode node = node(way);
    FakeStep step = node.step(1, 400, 0, 200).start();
    node.use(step.fence.stepCgroup(), 200, 0, 0);

    node.oomKill(step.pid(0), step.fence.stepCgroup(), true);
    step.end();

    assertThat(step.output()).contains("was killed", "the step's limit of 200 MiB");
    assertThat(step.output().contains("the peak was"))
        .as(step.output())
        .isEqualTo(!node.kernel.isV2());
    assertThat(node.records(1)).hasSize(2);
  }

  @ParameterizedTest
  @EnumSource(names = {"OWN_V1", "OWN_V2"})
  void aDaemonEndsWithItsStep(Ways way) {
    FakeNode node = node(way);
    FakeStep other = node.step(2, 100, 0, 100).start();
    FakeStep step = node.step(1, 100, 0, 100).start();
    long daemon = node.kernel.fork(step.pid(0));

    step.end();

    assertThat(node.kernel.isAlive(daemon)).isFalse();
    assertThat(node.kernel.isAlive(other.pid(0))).isTrue();
    other.end();
    node.epilog(1);
    node.epilog(2);
    assertThat(node.leftovers()).isEmpty();
  }

  @ParameterizedTest
  @EnumSource
  void aKillTakesTheRestOfItsTaskAndNoOther(Ways way) {
    FakeNode node = node(way);
    FakeStep step = node.step(1, 400, 0, 200);
    step.onOom = Optional.of(OomPolicy.TASK);
    step.start();
    long child = node.kernel.fork(step.pid(0));

    node.oomKill(child, step.fence.stepCgroup(), true);
    node.pass(Duration.ofSeconds(2));

    assertThat(node.kernel.isAlive(step.pid(0))).isFalse();
    assertThat(node.kernel.isAlive(step.pid(1))).isTrue();
  }

  @ParameterizedTest
  @EnumSource(names = {"OWN_V2", "SLURM_V2"})
  void withNoPeakAJobIsNotAdvisedToAskForLess(Ways way) {
    FakeNode node = node(way);
    FakeStep script = new FakeStep(node, 1, 1000, StepId.Special.BATCH, 1000);
    script.taskCount = 1;
    script.report = Optional.of(true);
    script.slurm.variables.put("SLURM_JOB_NUM_NODES", "1");
    script.slurm.variables.put("SLURM_MEM_PER_NODE", "1000");
    script.start();
    node.use(script.fence.jobCgroup(), 100, 0, 0);
    node.pass(Duration.ofSeconds(10));

    script.end();

    assertThat(script.output()).contains("--mem=1000M").doesNotContain("thrashing");
  }
}

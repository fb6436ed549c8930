package org.stepfence.proctrack;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.stepfence.proctrack.config.Setting.OomPolicy;

/** Ending one task where Slurm has put all of a step's tasks in one cgroup. */
class SharedTaskCgroupTest {
  @TempDir Path folder;

  private FakeStep step(String config, int tasks, Optional<OomPolicy> asked) {
    return step(Ways.SLURM_V2.node(folder, config), 0, tasks, asked);
  }

  private static FakeStep step(FakeNode node, int id, int tasks, Optional<OomPolicy> asked) {
    return node.step(1, 400, id, 400)
        .with(
            it -> {
              it.sharedTaskCgroup = true;
              it.taskCount = tasks;
              it.onOom = asked;
            })
        .start();
  }

  private static void killAndEnd(FakeStep step) {
    step.node.oomKill(step.node.kernel.fork(step.pid(0)), step.fence.stepCgroup(), true);
    step.end();
  }

  @Test
  void theUserHearsThatTheStepWillEndAndThatItDid() {
    FakeStep step = step("", 4, Optional.of(OomPolicy.TASK));
    String atLaunch = step.output();
    killAndEnd(step);

    assertThat(step.output()).contains("The whole step is ended").doesNotContain("whole task");
    assertThat(atLaunch)
        .contains("--fence-oom=task", "will end the whole step", "--fence-oom=process");
  }

  @Test
  void aSitesRuleIsNamedOnceAJobAndNoMilderOptionIsOffered() {
    FakeStep first = step("OnOOM=task", 4, Optional.empty());
    FakeStep second = step(first.node, 1, 4, Optional.empty());
    assertThat(second.told).isEmpty();
    killAndEnd(second);
    first.end();

    assertThat(second.output()).contains("The whole step is ended");
    assertThat(first.output())
        .contains("as OnOOM=task asks", "will end the whole step")
        .doesNotContain("--fence-oom=process");
  }

  @Test
  void aStepOfOneTaskIsNotAffected() {
    FakeStep step = step("", 1, Optional.of(OomPolicy.TASK));
    assertThat(step.told).isEmpty();
    killAndEnd(step);

    assertThat(step.output()).contains("The whole task is ended");
  }
}

package org.stepfence.proctrack;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A job runs on while its kill is looked into, and what it does then is not part of that kill. */
class KillsInARowTest {
  @TempDir Path folder;

  private static void assertEachIsExplained(FakeStep step, long first, long second) {
    assertThat(step.told)
        .satisfiesExactly(
            told -> assertThat(told).contains("process " + first + " ", "the step's limit"),
            told -> assertThat(told).contains("process " + second + " ", "the job's limit"));
  }

  private static void logProcesses(FakeNode node, Map<Long, Integer> mebibytes) {
    node.kernel.log("[  pid  ]   uid  tgid total_vm      rss oom_score_adj name");
    mebibytes.forEach(
        (pid, mib) -> node.kernel.log("[%d] 1500 %d 0 %d 0 hog".formatted(pid, pid, mib * 256)));
  }

  private static long running(FakeNode node, FakeStep step, long mebibytes) {
    long pid = node.kernel.fork(step.pid(0));
    node.kernel.setResident(pid, mebibytes);
    return pid;
  }

  @ParameterizedTest
  @EnumSource
  void aKillJustAfterTheLogWasReadIsNamed(Ways way) {
    FakeNode node = way.node(folder, "");
    FakeStep step = node.step(1, 400, 0, 200).start();
    long first = node.kernel.fork(step.pid(0));
    long second = node.kernel.fork(step.pid(0));
    node.oomKill(first, step.fence.stepCgroup(), true);
    node.kernel.afterNextDrain(() -> node.oomKill(second, step.fence.jobCgroup(), true));
    step.end();
    assertEachIsExplained(step, first, second);
  }

  @ParameterizedTest
  @EnumSource
  void aKillThatIsLoggedButNotYetCountedIsNotTakenForTheOneBefore(Ways way) {
    FakeNode node = way.node(folder, "");
    FakeStep step = node.step(1, 400, 0, 200).start();
    long first = node.kernel.fork(step.pid(0));
    long second = node.kernel.fork(step.pid(0));
    node.oomKill(first, step.fence.stepCgroup(), true);
    node.logKill(second, step.fence.jobCgroup());
    node.kernel.afterNextDrain(
        () ->
            node.kernel.afterNextDrain(() -> node.oomKill(second, step.fence.jobCgroup(), false)));
    step.end();
    assertEachIsExplained(step, first, second);
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 2})
  void aProcessThatStartedAfterTheKillIsNotAmongTheLargest(int levelsUp) {
    FakeNode node = Ways.OWN_V2.node(folder, "UserMemoryQuota=900");
    FakeStep sibling = node.step(1, 400, 0, 200).start();
    FakeStep step = node.step(1, 400, 1, 200).start();
    long other = running(node, sibling, 50);
    long victim = running(node, step, 190);
    Path limit = step.fence.stepCgroup();
    for (int level = 0; level < levelsUp; level++) {
      limit = limit.getParent();
    }
    logProcesses(
        node,
        levelsUp == 0
            ? Map.of(step.pid(0), 1, victim, 190)
            : Map.of(step.pid(0), 1, victim, 190, other, 50));
    node.oomKill(victim, limit, true);
    running(node, step, 150);
    step.end();
    assertThat(step.output())
        .contains("here: 'hog' (%d) 190 MiB, 'hog' (%d) 50 MiB.".formatted(victim, other));
  }

  @ParameterizedTest
  @EnumSource
  void theVictimOfOneKillIsNotAmongTheLargestAtTheNext(Ways way) {
    FakeNode node = way.node(folder, "");
    FakeStep one = node.step(1, 400, 0, 200).start();
    FakeStep two = node.step(1, 400, 1, 200).start();
    long elsewhere = running(node, two, 180);
    long first = running(node, one, 190);
    logProcesses(node, Map.of(first, 190));
    node.oomKill(first, one.fence.stepCgroup(), true);
    node.pass(Duration.ofSeconds(1));
    node.oomKill(elsewhere, two.fence.stepCgroup(), true);
    long second = running(node, one, 190);
    logProcesses(node, Map.of(second, 190));
    node.oomKill(second, one.fence.stepCgroup(), true);
    one.end();
    assertThat(one.told)
        .satisfiesExactly(
            told -> assertThat(told).contains("(" + elsewhere + ")"),
            told -> assertThat(told).contains("here: 'hog' (%d) 190 MiB.".formatted(second)));
  }
}

package org.stepfence.proctrack;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.stepfence.api.NodeFault;
import org.stepfence.api.Refusal;
import org.stepfence.api.Size;
import org.stepfence.proctrack.kernel.Threads;

/** A launch when the controller or the name service cannot say what the rules ask. */
class UnknownFactsTest {
  @TempDir Path folder;

  private FakeStep step(String config) {
    return Ways.OWN_V2.node(folder, config).step(1, 400, 0, 400);
  }

  @ParameterizedTest
  @CsvSource({
    "JobMemoryCapPerNode=100, ''",
    "Partition=grid JobMemoryCapPerNode=100, brief record",
    "Partition=other JobMemoryCapPerCPU=100, brief record",
    "JobMemoryCapPerCPU=100, whole record"
  })
  void theControllerIsAskedOnlyForWhatTheRulesNeed(String config, String asked) {
    assertThat(String.join("", Set.copyOf(step(config).start().slurm.calls))).isEqualTo(asked);
  }

  @ParameterizedTest
  @CsvSource({"batch, true", "grid, false", ", false"})
  void withNoControllerOnlyAJobThatSaysItIsWatchedRuns(String partition, boolean runs) {
    FakeStep step =
        step("Enforce=no\nPartition=grid Enforce=yes").with(it -> it.controllerDown = true);
    Optional.ofNullable(partition)
        .ifPresent(name -> step.environment.put("SLURM_JOB_PARTITION", name));

    if (runs) {
      step.start().end();
      assertThat(step.logged).anyMatch(line -> line.contains("would have been refused"));
    } else {
      assertThatThrownBy(step::start).isInstanceOf(Refusal.class);
    }
  }

  @Test
  void aGidWithNoNameMattersOnlyIfARulesGroupHasNoGid() {
    FakeStep innocent =
        step("Group=bob JobMemoryCapPerNode=100").with(it -> it.supplementaryGids = List.of(4242L));
    assertThat(innocent.start().fence.jobLimit()).contains(Size.ofMebibytes(400));

    innocent.node.config = "Group=students JobMemoryCapPerNode=100";
    assertThat(innocent.node.step(2, 400, 0, 400).start().fence.jobLimit())
        .contains(Size.ofMebibytes(400));
    FakeStep doubtful =
        innocent.node.step(3, 400, 0, 400).with(it -> it.supplementaryGids = List.of(4242L));
    assertThatThrownBy(doubtful::start)
        .isInstanceOf(Refusal.class)
        .hasMessageContainingAll("Group='students'", "4242");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "User=carol Partition=other SwapCap=1G",
        "Enforce=no\nUser=1501 Enforce=yes\nUser=carol SwapCap=1G"
      })
  void anUnknownUserIsNotRefusedForARuleThatCannotMatter(String config) {
    FakeStep step = step(config).with(it -> it.uid = 4242).start();

    assertThat(step.told).isEmpty();
    assertThat(step.node.kernel.isAlive(step.pid(0))).isTrue();
  }

  @Test
  void aFalseClaimIsFoundOutByTheNextJvmToo() {
    FakeStep step =
        step("Enforce=no\nPartition=grid Enforce=yes").with(it -> it.controllerDown = true);
    step.environment.put("SLURM_JOB_PARTITION", "batch");
    step.start().plugin.abandoned();

    step.controllerDown = false;
    step.resume();

    assertThat(Threads.until(Duration.ofMinutes(1), () -> step.cancelled.contains("step")))
        .isTrue();
    step.end();
  }

  @Test
  void aStepThatIsOnlyWatchedRunsThoughItCannotBeMeasured() {
    FakeNode node = Ways.SLURM_V2.node(folder, "Enforce=no");
    FakeStep first = node.step(1, 400, 0, 400).start();
    Path job = node.kernel.cgroupOf(first.pid(0), "memory").getParent().getParent().getParent();
    FakeStep second = node.step(1, 400, 1, 400).fork();
    node.kernel.afterNextRead(
        job.resolve("memory.stat"),
        () -> {
          throw new NodeFault("the kernel is out of memory");
        });

    second.launch().end();

    assertThat(second.logged).anyMatch(line -> line.contains("the kernel is out of memory"));
  }
}

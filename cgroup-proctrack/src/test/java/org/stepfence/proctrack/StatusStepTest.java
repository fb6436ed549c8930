package org.stepfence.proctrack;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.stepfence.proctrack.kernel.Threads;
import org.stepfence.proctrack.query.QueryNames;

class StatusStepTest {
  private static final Duration PATIENCE = Duration.ofMinutes(2);

  private final List<FakeStep> started = new ArrayList<>();
  private FakeNode node;

  @BeforeEach
  void boot(@TempDir Path folder) {
    node = Ways.OWN_V2.node(folder, "");
  }

  @AfterEach
  void stop() {
    started.forEach(FakeStep::crash);
  }

  /** Gives the step's first output. */
  private String watch(long uid) {
    FakeStep step = node.step(started.size() + 1, 100, 0, 100);
    step.uid = uid;
    step.slurm.command = List.of(QueryNames.COMMAND);
    step.slurm.variables.put(QueryNames.VARIABLE, "3600");
    started.add(step);
    step.start();
    assertThat(Threads.until(PATIENCE, () -> !step.output().isEmpty())).isTrue();
    return step.output();
  }

  @Test
  void aUserHasOnlySoManyAtOnceAndTakesNoneOfAnothers() {
    for (int i = 0; i < QueryNames.MOST_FOR_ONE_USER; i++) {
      assertThat(watch(7001)).startsWith(QueryNames.LINE);
    }

    assertThat(watch(7001)).startsWith(QueryNames.REFUSED + "node1").contains("64", "--watch");
    assertThat(watch(7002)).startsWith(QueryNames.LINE);

    started.get(0).crash();
    assertThat(Threads.until(PATIENCE, () -> watch(7001).startsWith(QueryNames.LINE))).isTrue();
  }
}

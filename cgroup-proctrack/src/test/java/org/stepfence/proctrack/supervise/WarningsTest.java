package org.stepfence.proctrack.supervise;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class WarningsTest {
  @Test
  void aFailureThatRepeatsWarnsOnceAndEverNewOnesOnlyAFewTimes() {
    Warnings warnings = new Warnings("testing");
    assertThat(IntStream.range(0, 100).filter(i -> warnings.of(new Error("the same")))).hasSize(1);
    assertThat(IntStream.range(0, 100).filter(i -> warnings.of(new Error("no " + i)))).hasSize(4);
  }
}

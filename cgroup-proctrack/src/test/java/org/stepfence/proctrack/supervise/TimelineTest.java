package org.stepfence.proctrack.supervise;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.api.Test;

class TimelineTest {
  @Test
  void aLongStepKeepsFewBarsAndItsSpike() {
    Timeline timeline = new Timeline();
    for (int second = 0; second < 100_000; second += 8) {
      timeline.add(Duration.ofSeconds(second), second == 50_000 ? 900 : 10);
    }
    assertThat(timeline.bars())
        .hasSizeBetween(20, 40)
        .containsOnly(10L, 900L)
        .containsOnlyOnce(900L);
    assertThat(timeline.bars().indexOf(900L)).isEqualTo(50_000 / timeline.secondsPerBar());
  }

  @Test
  void itReachesTheStepsEndHoweverOldTheLastSampleIs() {
    Timeline timeline = new Timeline();
    timeline.add(Duration.ofMillis(500), 5);
    timeline.add(Duration.ofMillis(1900), 20);

    timeline.end(Duration.ofMillis(3800));

    assertThat(timeline.bars()).containsExactly(5L, 20L, 20L, 20L);
  }
}

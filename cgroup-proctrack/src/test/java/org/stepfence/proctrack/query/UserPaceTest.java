package org.stepfence.proctrack.query;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class UserPaceTest {
  private static final long ALICE = 1500;
  private static final long BOB = 1501;
  private static final long MILLISECOND = 1_000_000;

  private long now = -5 * MILLISECOND;
  private long cpu;
  private final UserPace pace = new UserPace(() -> now, () -> cpu);

  @Test
  void whoAsksWithoutPauseGetsATenthOfACoreAndDelaysNobodyElse() {
    long start = now;
    for (int i = 0; i < 10_000; i++) {
      now += pace.waitOf(ALICE).toNanos() + 50 * MILLISECOND;
      pace.charge(ALICE, 50 * MILLISECOND);
    }

    assertThat(10_000.0 * 50 * MILLISECOND / (now - start)).isBetween(0.1, 0.101);
    assertThat(pace.waitOf(BOB)).isZero();
  }

  @Test
  void aWatchNeverWaits() {
    for (int i = 0; i < 1000; i++) {
      pace.charge(ALICE, 50 * MILLISECOND);
      assertThat(pace.waitOf(ALICE)).isZero();
      now += 1000 * MILLISECOND;
    }
  }

  @Test
  void aTurnCostsItsCpuTimeAndNotTheTimeThatItsReaderTakes()
      throws InterruptedException, IOException {
    try (Closeable turn = pace.awaitTurn(ALICE)) {
      now += 60_000 * MILLISECOND;
      cpu += 2_500 * MILLISECOND;
    }

    assertThat(pace.waitOf(ALICE)).isEqualTo(Duration.ofSeconds(5));
  }

  @Test
  void oneLongAnswerCostsAShortWait() {
    pace.charge(ALICE, 60_000 * MILLISECOND);

    assertThat(pace.waitOf(ALICE)).isEqualTo(Duration.ofSeconds(10));
  }
}

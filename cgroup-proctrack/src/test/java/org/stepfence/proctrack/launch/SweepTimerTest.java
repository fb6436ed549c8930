package org.stepfence.proctrack.launch;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.Test;

class SweepTimerTest {
  private final List<Long> sweeps = new ArrayList<>();
  private final List<Long> sweepsOfAll = new ArrayList<>();
  private long now;
  private long end;
  private long wakeUpAt = -1;

  /** Whole seconds, which pass only while the timer waits. */
  private final SweepTimer timer =
      new SweepTimer(
          new SweepTimer.Time() {
            @Override
            public long nanos() {
              return TimeUnit.SECONDS.toNanos(now);
            }

            @Override
            public boolean await(Semaphore wakeUps, Duration atMost) throws InterruptedException {
              for (long left = atMost.toSeconds(); left > 0; left--) {
                if (wakeUps.tryAcquire()) {
                  return true;
                }
                tick();
              }
              return false;
            }
          });

  private void tick() throws InterruptedException {
    if (++now > end) {
      throw new InterruptedException();
    }
    if (now == wakeUpAt) {
      timer.wake();
      timer.wake();
    }
  }

  private SweepTimer.Round round(BooleanSupplier settled) {
    return all -> {
      sweeps.add(now);
      if (all) {
        sweepsOfAll.add(now);
      }
      return settled.getAsBoolean();
    };
  }

  private void serveFor(long seconds, BooleanSupplier settled) {
    end = seconds;
    timer.serve(round(settled));
    assertThat(Thread.interrupted()).isTrue();
  }

  @Test
  void aQuietNodeIsSweptTwiceAMinuteAndItsIdleJobsOnceAnHour() {
    serveFor(7_300, () -> true);
    assertThat(sweeps).startsWith(0L, 30L, 60L, 90L);
    assertThat(sweepsOfAll).containsExactly(30L, 3_630L, 7_230L);
  }

  @Test
  void deathsTogetherGetOneSweepSoonAndMoreAtGrowingPausesUntilAllIsSettled() {
    wakeUpAt = 40;
    serveFor(120, () -> now < 40 || now > 80);
    assertThat(sweeps).containsExactly(0L, 30L, 41L, 42L, 44L, 48L, 56L, 71L, 86L, 116L);
  }

  @Test
  void aSweepThatThrowsIsNotTheLast() {
    serveFor(
        70,
        () -> {
          throw new IllegalStateException("broken");
        });
    assertThat(sweeps).containsExactly(0L, 30L, 60L);
  }

  @Test
  void theCommandsLoopEndsOnceAllIsSettled() throws InterruptedException {
    end = 100;
    timer.repeat(round(() -> now > 5), false);
    assertThat(sweeps).containsExactly(0L, 1L, 3L, 7L);
  }
}

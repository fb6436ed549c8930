package org.stepfence.proctrack.supervise;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.stepfence.accounting.Demand;
import org.stepfence.api.LimitKind;
import org.stepfence.api.Size;
import org.stepfence.proctrack.cgroup.MemorySample;
import org.stepfence.proctrack.cgroup.MemoryUse;
import org.stepfence.proctrack.plan.Limit;

class DemandEstimateTest {
  private static final long MIB = 1 << 20;
  private static final Limit LIMIT =
      new Limit(Size.ofMebibytes(500), LimitKind.JOB, "allocated by Slurm");

  /** A cgroup under {@link #LIMIT}, in MiB, whose cache gives way to its programs. */
  private static final class Cgroup {
    final DemandEstimate estimate = new DemandEstimate(MemorySample.EMPTY);
    boolean keepsPeak = true;
    long program;
    long cache;
    long peak;
    long mostProgram;
    long faulted;
    long reclaimed;
    long refaulted;
    long stalledMillis;
    long userLeadMicros;
    long seconds;

    void holdProgram(long mib) {
      faulted += Math.max(0, mib - program);
      program = mib;
      mostProgram = Math.max(mostProgram, mib);
      read(0);
    }

    void read(long mib) {
      reclaimed += Math.max(0, cache + mib + program - 500);
      cache = Math.min(cache + mib, 500 - program);
      peak = Math.max(peak, cache + program);
    }

    void sample() {
      estimate.add(
          Duration.ofSeconds(++seconds),
          new MemorySample(
              new MemoryUse(program * MIB, 0, 0, 0, 0, 0, 0, 0, cache * MIB),
              0,
              0,
              0,
              keepsPeak ? OptionalLong.of(peak * MIB) : OptionalLong.empty(),
              faulted * MIB,
              0,
              OptionalLong.of(reclaimed),
              refaulted * MIB,
              Optional.of(Duration.ofMillis(stalledMillis)),
              userLeadMicros));
    }

    Demand demand(Optional<Size> enforced) {
      sample();
      return estimate.demand(Optional.of(LIMIT), Optional.empty(), enforced, null);
    }

    Demand demand() {
      return demand(Optional.of(LIMIT.size()));
    }
  }

  @Test
  void theBoundIsNeverBelowWhatTheProgramsHeldNorAboveTheLimit() {
    for (long seed = 0; seed < 2000; seed++) {
      Random random = new Random(seed);
      Cgroup cgroup = new Cgroup();
      cgroup.keepsPeak = seed % 2 == 0;
      for (int event = 0; event < 30; event++) {
        switch (random.nextInt(5)) {
          case 0 -> cgroup.read(random.nextInt(700));
          case 1 -> cgroup.cache /= 2;
          case 2 -> cgroup.sample();
          default -> cgroup.holdProgram(random.nextInt(1 + random.nextInt(400)));
        }
      }
      assertThat(cgroup.demand().boundBytes() / MIB)
          .as("seed " + seed)
          .isBetween(cgroup.mostProgram, 500L);
    }
  }

  @Test
  void cacheAloneLeavesTheBoundTightAndASpikeUnderItRaisesIt() {
    Cgroup cgroup = new Cgroup();
    cgroup.holdProgram(100);
    cgroup.sample();
    cgroup.read(2000);
    assertThat(cgroup.demand().boundBytes()).isEqualTo(100 * MIB);

    cgroup.holdProgram(300);
    cgroup.holdProgram(100);
    cgroup.read(2000);
    assertThat(cgroup.demand())
        .extracting(Demand::needBytes, Demand::boundBytes)
        .containsExactly(100 * MIB, 300 * MIB);
  }

  @ParameterizedTest
  @CsvSource({"250, 150", "100, 0", "60, 0"})
  void whatAProcessHadResidentBeyondWhatWasHeldIsMappedFiles(long resident, long mapped) {
    Cgroup cgroup = new Cgroup();
    cgroup.holdProgram(100);
    cgroup.sample();
    cgroup.estimate.addEndedProcess(resident * MIB);
    assertThat(cgroup.demand())
        .extracting(Demand::boundBytes, Demand::mappedBytes)
        .containsExactly(100 * MIB, mapped * MIB);
  }

  @Test
  void withNoPeakAndNoLimitManyPageFaultsBoundNothing() {
    Cgroup cgroup = new Cgroup();
    cgroup.keepsPeak = false;
    cgroup.holdProgram(10);
    cgroup.faulted += 9000;
    assertThat(cgroup.demand(Optional.empty()).boundBytes()).isEqualTo(Demand.UNBOUNDED);
  }

  @ParameterizedTest
  @CsvSource({"400, 600, true", "0, 600, false", "400, 50, false", "40, 600, false"})
  void thrashingTakesBothRefaultsAndStalls(
      long refaultsASecond, long stalledMillis, boolean thrashes) {
    Cgroup cgroup = new Cgroup();
    for (int second = 0; second < 10; second++) {
      cgroup.read(400);
      cgroup.refaulted += refaultsASecond;
      cgroup.stalledMillis += stalledMillis;
      cgroup.sample();
    }
    assertThat(cgroup.demand().thrashing() != null).isEqualTo(thrashes);
  }

  @Test
  void aStallTakesTenSecondsAtTheLimitAndPassesAgain() {
    Cgroup cgroup = new Cgroup();
    List<Integer> stalled = new ArrayList<>();
    for (int second = 1; second <= 20; second++) {
      cgroup.read(600);
      cgroup.refaulted += second <= 12 ? 400 : 0;
      cgroup.stalledMillis += 900;
      cgroup.sample();
      if (cgroup.estimate.stall(Optional.of(LIMIT), Optional.empty()).isPresent()) {
        stalled.add(second);
      }
    }
    assertThat(stalled).containsExactly(10, 11, 12, 13, 14);
  }

  @Test
  void aJobThatMostlyRunsItsOwnCodeNeverStalls() {
    Cgroup cgroup = new Cgroup();
    for (int second = 0; second < 60; second++) {
      cgroup.read(600);
      cgroup.refaulted += 400;
      cgroup.stalledMillis += 900;
      cgroup.userLeadMicros += 7_000_000;
      cgroup.sample();
    }
    assertThat(cgroup.estimate.stall(Optional.of(LIMIT), Optional.empty())).isEmpty();
  }
}

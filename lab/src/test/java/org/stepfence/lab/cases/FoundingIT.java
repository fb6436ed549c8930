package org.stepfence.lab.cases;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.stepfence.lab.Fence;
import org.stepfence.lab.GuestCase;
import org.stepfence.lab.Hogs;
import org.stepfence.lab.Job;
import org.stepfence.lab.Result;

/** A step never changes its job's size. */
@Tag("founding")
class FoundingIT extends GuestCase {
  private static final String BIG = "--overlap";
  private static final String SMALL = "--overlap --mem-per-cpu 100";

  @ParameterizedTest
  @ValueSource(strings = {"big first", "small first", "together"})
  void aSmallStepLeavesTheJobAndItsBigStepAlone(String order) {
    Job job = salloc("--mem-per-cpu 600 -n2");
    // Together they hold more than the small step's limit, so a job shrunk to that would kill.
    Hogs big;
    Hogs small;
    if (order.equals("small first")) {
      small = job.hogs("small", 2, SMALL, 20).holding();
      assertThat(small.fence().jobMemory()).isEqualTo(1200);
      big = job.hogs("big", 2, BIG, 150);
    } else {
      big = job.hogs("big", 2, BIG, 150);
      if (order.equals("big first")) {
        assertThat(big.holding().fence().jobMemory()).isEqualTo(1200);
      }
      small = job.hogs("small", 2, SMALL, 20);
    }
    big.holding();
    Fence second = small.holding().fence();
    Fence first = big.fence();

    assertThat(first.jobFolder()).isEqualTo(second.jobFolder());
    assertThat(first.jobMemory()).isEqualTo(1200);
    assertThat(first.stepMemory()).isEqualTo(1200);
    assertThat(second.stepMemory()).isEqualTo(200);
    assertThat(small.variable("STEPFENCE_JOB_MEM")).isEqualTo("1200");
    assertThat(small.variable("STEPFENCE_STEP_MEM")).isEqualTo("200");
    small.survive();
    assertThat(big.fence().jobMemory()).isEqualTo(1200);
    assertThat(big.release().succeeds().told()).isEmpty();
    job.end();
    assertNothingLeft();
  }

  @Test
  void overlappingStepsCannotMultiplyTheJobsLimit() {
    Job job = salloc("--mem 400 -n1");
    Hogs first = job.hogs("first", 1, "--overlap --mem 350", 250).holding();

    // The kernel picks the largest process, which is under its own step's limit.
    job.run("srun --overlap --mem 350 hog 200").succeeds();

    Blamed.JOB.forKillIn(first.srun().finish().fails()).prints("400 MiB");
  }

  @Test
  void exactStepsGetDisjointWholeCoresOfTheJob() {
    Job job = salloc("-n4 -c2");
    List<Hogs> steps =
        List.of(
            job.hogs("a", 1, "--exact -c2", 1),
            job.hogs("b", 1, "--exact -c2", 1),
            job.hogs("c", 1, "--exact -c4", 1));
    steps.forEach(Hogs::holding);
    List<Set<Integer>> cores =
        cluster
            .root("sort -u /sys/devices/system/cpu/cpu?/topology/thread_siblings_list")
            .lines()
            .stream()
            .map(Fence::cpus)
            .toList();
    assertThat(cores).hasSize(4);

    List<Integer> used = new ArrayList<>();
    List<Long> wholeCores = new ArrayList<>();
    for (Hogs step : steps) {
      Fence fence = step.fence();
      assertThat(fence.jobCpus()).isEqualTo(Fence.cpus("0-7"));
      assertThat(fence.memoryNodes()).isEqualTo("0");
      assertThat(Fence.cpus(step.variable("STEPFENCE_STEP_CPUSET"))).isEqualTo(fence.stepCpus());
      used.addAll(fence.stepCpus());
      wholeCores.add(cores.stream().filter(fence.stepCpus()::containsAll).count());
    }
    assertThat(wholeCores).containsExactly(1L, 1L, 2L);
    assertThat(used).hasSize(8).doesNotHaveDuplicates();
    assertThat(steps.get(0).variable("STEPFENCE_JOB_CPUSET")).isEqualTo("0-7");
    steps.forEach(Hogs::survive);
  }

  @Test
  void sharedPagesCountOnceAndAddressSpaceNotAtAll() {
    Result job = cluster.alice("srun --mem 300 sh -c 'hog -c 3 200 1 && hog -u 10240'").succeeds();
    assertThat(job.lines()).containsExactly("hog 200 ok", "hog 10240 ok");
  }

  @Test
  void aDaemonEndsWithItsStepAndTheUsersOtherJobLives() {
    Hogs other = hog("alice", "other", "", 1);
    Job job = salloc("-n1");

    job.run("srun sh -c 'setsid -f hog -r daemon 1 999 >/dev/null 2>&1; await daemon'").succeeds();

    cluster.await("[ -L daemon ] && [ ! -e daemon/exe ]");
    other.survive();
    job.end();
    assertNothingLeft();
  }
}

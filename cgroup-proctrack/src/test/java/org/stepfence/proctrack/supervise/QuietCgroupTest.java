package org.stepfence.proctrack.supervise;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.stepfence.proctrack.cgroup.Cgroups;
import org.stepfence.proctrack.kernel.FakeKernel;

/** A cgroup's CPU time spares the look at each of its processes. */
class QuietCgroupTest {
  private static final Path STEP = FakeKernel.MOUNT.resolve("step");

  private final FakeKernel kernel = new FakeKernel(FakeKernel.Version.V2);
  private final Cgroups cgroups = new Cgroups(kernel);

  @BeforeEach
  void create() {
    kernel.mkdir(STEP);
  }

  private void hasRun(long millis) {
    kernel.put(STEP.resolve("cpu.stat"), "usage_usec " + 1000 * millis);
  }

  @Test
  void itsProgramsAreReadAgainOnlyOnceOneHasRun() {
    long pid = kernel.spawn();
    cgroups.attach(STEP, pid);
    Path status = Path.of("/proc/" + pid + "/status");
    kernel.put(status, "RssFile: 1024 kB");
    hasRun(5);
    Programs programs = new Programs(cgroups, STEP);

    programs.survey();
    assertThat(programs.survey().mappedBytes()).isEqualTo(1 << 20);
    assertThat(kernel.reads("status")).isOne();

    kernel.put(status, "RssFile: 2048 kB");
    hasRun(6);
    assertThat(programs.survey().mappedBytes()).isEqualTo(2 << 20);
  }

  @ParameterizedTest
  @CsvSource({"499, 0,", "500, 3, 4"})
  void itsThreadsAreCountedOnlyWhileTheyKeepHalfACpuBusy(
      long millisEachSecond, long walks, Integer competing) {
    kernel.put(STEP.resolve("cgroup.threads"), "1\n2\n3\n4");
    for (int thread = 1; thread <= 4; thread++) {
      kernel.put(Path.of("/proc/" + thread + "/task/" + thread + "/stat"), thread + " (a) R 1");
    }
    RunnableThreads threads = new RunnableThreads(cgroups, STEP, 1);

    for (int second = 1; second <= 4; second++) {
      hasRun(second * millisEachSecond);
      threads.sample(Duration.ofSeconds(second));
    }

    assertThat(kernel.reads("cgroup.threads")).isEqualTo(walks);
    assertThat(threads.competing()).isEqualTo(competing);
  }
}

package org.stepfence.proctrack.cgroup;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.Arrays;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.stepfence.proctrack.kernel.FakeKernel;

class MemoryUseTest {
  private static final long MIB = 1 << 20;

  /** From words such as {@code anon=3}, in MiB. */
  private static String stat(String words) {
    return Stream.of(words.split(" +", -1))
        .map(word -> word.split("=", -1))
        .map(pair -> pair[0] + " " + Long.parseLong(pair[1]) * MIB)
        .collect(Collectors.joining("\n"));
  }

  @ParameterizedTest
  @CsvSource({
    "anon=10 active_anon=10 file=90 inactive_file=90,                         10,   0",
    "anon=10 active_anon=10 file=90 inactive_file=40 unevictable=50,          60,   0",
    "anon=60 active_anon=10 file=40 inactive_file=40 unevictable=50,          60,   0",
    "anon=250 inactive_file=250,                                               0, 250",
    "anon=10 active_anon=90,                                                  10,  80",
    "anon=0 file=90 active_file=90 file_dirty=30 file_writeback=20,            0,  50",
    "anon=0 kernel=450 pagetables=449 sock=7,                                457,   0",
    "anon=0 kernel=300 slab_reclaimable=300,                                   0, 300",
    "anon=0 kernel=440 slab_reclaimable=40 slab_unreclaimable=30,            440,   0",
    "total_rss=5 total_cache=90 total_shmem=20 total_unevictable=70,          95,   0"
  })
  void aJobHoldsWhatTheKernelCannotTakeBack(String words, long held, long doubtful) {
    MemoryUse use = MemoryUse.parse(stat(words)).orElseThrow();
    assertThat(use.held()).isEqualTo(held * MIB);
    assertThat(use.doubtful()).isEqualTo(doubtful * MIB);
  }

  @Test
  void everyPageIsInOnePartWhateverKindsAreMixed() {
    for (long seed = 0; seed < 500; seed++) {
      int[] mib = new Random(seed).ints(7, 0, 200).toArray();
      long anon = mib[0], lockedAnon = mib[1], freed = mib[2], shared = mib[3];
      long clean = mib[4], dirty = mib[5], locked = mib[6];
      MemoryUse use =
          MemoryUse.parse(
                  stat(
                      "anon=%d file=%d shmem=%d active_anon=%d inactive_file=%d unevictable=%d file_dirty=%d"
                          .formatted(
                              anon + lockedAnon + freed,
                              shared + clean + dirty + locked,
                              shared,
                              anon + shared,
                              clean + dirty + freed,
                              lockedAnon + locked,
                              dirty)))
              .orElseThrow();
      assertThat(use.held())
          .as("seed " + seed)
          .isEqualTo((anon + lockedAnon + shared + locked) * MIB);
      assertThat(use.charged()).isEqualTo(Arrays.stream(mib).sum() * MIB);
    }
  }

  @ParameterizedTest
  @EnumSource
  void whatNoStatisticNamesCountsAgainstTheCgroupThatIsChargedForIt(FakeKernel.Version version) {
    FakeKernel kernel = new FakeKernel(version);
    Cgroups cgroups = new Cgroups(kernel);
    Path job = cgroups.top(Controller.MEMORY).resolve("job");
    cgroups.create(job, Set.of(Controller.MEMORY));
    kernel.put(
        job.resolve(kernel.isV2() ? "memory.current" : "memory.usage_in_bytes"),
        Long.toString(301 * MIB));

    MemoryUse use = cgroups.memory().use(job).orElseThrow();

    assertThat(use.atWorst().held()).isEqualTo(300 * MIB);
    // On v1 it may be the kernel's cache.
    assertThat(use.held()).isEqualTo(kernel.isV2() ? 300 * MIB : 0);
  }
}

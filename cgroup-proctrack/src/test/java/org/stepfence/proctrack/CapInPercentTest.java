package org.stepfence.proctrack;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.stepfence.api.Size;

class CapInPercentTest {
  /** The last line of a hybrid machine's table is a cgroup2 without the memory controller. */
  @ParameterizedTest
  @CsvSource({"OWN_V2, 4G", "OWN_V1, 2G"})
  void hugePagesThatAreChargedToTheCapAreNotTakenOffIt(Ways way, String cap, @TempDir Path folder) {
    FakeNode node = way.node(folder, "AllJobsMemoryCap=50%");
    Path table = Path.of("/proc/self/mountinfo");
    node.kernel.put(
        table,
        node.kernel.text(table).replaceAll("(?m)( - cgroup2 .*)$", "$1,memory_hugetlb_accounting")
            + "\n40 1 0:9 / /mnt rw - cgroup2 cgroup2 rw,nsdelegate,memory_hugetlb_accounting");
    node.kernel.put(Path.of("/proc/meminfo"), "MemTotal: 8388608 kB\nHugetlb: 4194304 kB");

    assertThat(node.step(1, 0, 0, 0).start().fence.jobLimit()).contains(Size.parse(cap));
  }
}

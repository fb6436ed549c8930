package org.stepfence.proctrack.cgroup;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.stepfence.proctrack.kernel.Kernel;
import org.stepfence.proctrack.kernel.KernelException;

class RamTest {
  private static final String NUMA = "/sys/devices/system/node/";
  private static final String GPU = "/proc/driver/nvidia/gpus/0009:01:00.0";
  private static final String BROKEN = "EIO";

  private final Map<String, String> files = new HashMap<>();
  private final List<Path> looks = new ArrayList<>();
  private final Ram ram =
      new Ram(
          new Cgroups(
              (Kernel)
                  Proxy.newProxyInstance(
                      Kernel.class.getClassLoader(),
                      new Class<?>[] {Kernel.class},
                      (proxy, method, arguments) ->
                          method.isDefault()
                              ? InvocationHandler.invokeDefault(proxy, method, arguments)
                              : look(method.getName(), (Path) arguments[0]))));

  private Object look(String method, Path path) {
    looks.add(path);
    if (method.equals("children")) {
      return path.equals(Path.of(GPU).getParent()) ? List.of(Path.of(GPU)) : List.of();
    }
    String text = files.get(path.toString());
    if (BROKEN.equals(text)) {
      throw new KernelException("read " + path, "Input/output error");
    }
    return Optional.ofNullable(text);
  }

  /** Only the first NUMA node has CPUs. Each has this many huge pages of 1 GiB. */
  private void nodes(long hugePages, long... gibibytes) {
    long total = 0;
    for (int node = 0; node < gibibytes.length; node++) {
      files.put(
          NUMA + "node" + node + "/meminfo",
          "Node %1$d MemTotal:       %2$d kB\nNode %1$d HugePages_Total:     %3$d"
              .formatted(node, gibibytes[node] << 20, hugePages));
      total += gibibytes[node];
    }
    files.put(NUMA + "has_cpu", "0");
    files.put(
        "/proc/meminfo",
        "MemTotal: %d kB\nHugepagesize: 1048576 kB\nHugetlb: %d kB"
            .formatted(total << 20, (hugePages * gibibytes.length) << 20));
  }

  private void gpuOnNode(int node) {
    files.put(GPU + "/numa_status", "Node:      " + node + "\nStatus:    online");
  }

  private long gibibytes() {
    return ram.get().bytes() >> 30;
  }

  @ParameterizedTest
  @CsvSource({", '', 752", "-1, 1, 752", "1, '', 656", "1, 0-1, 656", "1, 1-2, 608"})
  void aNodeWithoutCpusIsLeftOutOnlyIfItIsAGpus(Integer named, String initiators, long expected) {
    nodes(0, 480, 96, 48, 128);
    files.put(NUMA + "has_generic_initiator", initiators);
    if (named != null) {
      gpuOnNode(named);
    }

    assertThat(gibibytes()).isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource({"rw, 470", "'rw,memory_hugetlb_accounting', 480"})
  void hugePagesOnAGpusNodeAreTakenOffOnce(String options, long expected) {
    nodes(10, 480, 96);
    gpuOnNode(1);
    files.put("/proc/self/mountinfo", "9 1 0:9 / /sys/fs/cgroup rw - cgroup2 cgroup2 " + options);

    assertThat(gibibytes()).isEqualTo(expected);
  }

  @Test
  void onlyMeminfoIsReadAgainUntilMemoryComesOnline() {
    nodes(1, 480);
    assertThat(gibibytes()).isEqualTo(479);
    looks.clear();
    assertThat(gibibytes()).isEqualTo(479);
    assertThat(looks).containsExactly(Path.of("/proc/meminfo"));

    nodes(0, 480, 96);
    gpuOnNode(1);
    assertThat(gibibytes()).isEqualTo(480);
  }

  @Test
  void aFailingDriverFailsNoLaunchAndIsAskedAgain() {
    nodes(0, 480, 96);
    files.put(GPU + "/numa_status", BROKEN);
    assertThat(gibibytes()).isEqualTo(576);

    gpuOnNode(1);
    assertThat(gibibytes()).isEqualTo(480);
  }
}

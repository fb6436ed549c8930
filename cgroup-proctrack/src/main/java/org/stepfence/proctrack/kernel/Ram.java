package org.stepfence.proctrack.kernel;

import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.stepfence.api.IdSet;
import org.stepfence.api.Size;

/**
 * The RAM of which a cap in percent is a part. That leaves out the memory of GPUs, and reserved
 * huge pages unless their use counts against the cap.
 */
public final class Ram implements Supplier<Size> {
  private static final Log LOG = new Log(Ram.class);
  private static final Path GPUS = Path.of("/proc/driver/nvidia/gpus");
  private static final Path NUMA = Path.of("/sys/devices/system/node");

  private final Kernel kernel;
  private long totalKib;
  private long hugeKib;
  private @Nullable Size known;

  public Ram(Kernel kernel) {
    this.kernel = kernel;
  }

  /** Reads only meminfo, unless that has changed, as when a GPU's memory comes online. */
  @Override
  public synchronized Size get() {
    String meminfo = kernel.read(Path.of("/proc/meminfo")).orElse("");
    long total = Kernel.field(meminfo, "MemTotal:").orElseThrow();
    long huge = Kernel.field(meminfo, "Hugetlb:").orElse(0);
    if (known != null && total == totalKib && huge == hugeKib) {
      return known;
    }
    boolean keepsHuge = huge == 0 || chargesHugePages();
    long kibibytes = keepsHuge ? total : total - huge;
    try {
      // The huge pages on a GPU's node must not be taken off twice.
      kibibytes -= gpuKib(keepsHuge ? 0 : Kernel.field(meminfo, "Hugepagesize:").orElse(0));
    } catch (KernelException e) {
      LOG.warn(
          "{}; a cap in percent may count a GPU's memory, so mend its driver or give a size",
          e.getMessage());
      return new Size(1024 * kibibytes);
    }
    totalKib = total;
    hugeKib = huge;
    known = new Size(1024 * kibibytes);
    return known;
  }

  // The option does nothing while the memory controller is on v1.
  private boolean chargesHugePages() {
    boolean charges = false;
    for (String line : kernel.read(Path.of("/proc/self/mountinfo")).orElse("").split("\n", -1)) {
      if (line.contains(" - cgroup")) {
        List<String> options = List.of(line.substring(line.lastIndexOf(' ') + 1).split(",", -1));
        if (options.contains("memory")) {
          return false;
        }
        charges |= options.contains("memory_hugetlb_accounting");
      }
    }
    return charges;
  }

  private long gpuKib(long lessForEachHugePage) {
    long kibibytes = 0;
    for (int node : gpuNodes()) {
      String meminfo = kernel.read(NUMA.resolve("node" + node + "/meminfo")).orElse("");
      kibibytes +=
          Kernel.field(meminfo, "Node " + node + " MemTotal:").orElse(0)
              - Kernel.field(meminfo, "Node " + node + " HugePages_Total:").orElse(0)
                  * lessForEachHugePage;
    }
    return kibibytes;
  }

  /**
   * Having no CPU does not tell them from CXL memory, so the driver is asked. It names one node for
   * each GPU. Under MIG the memory moves to further nodes, which the firmware describes as generic
   * initiators.
   */
  private Set<Integer> gpuNodes() {
    Set<Integer> nodes = new TreeSet<>();
    for (Path gpu : kernel.children(GPUS)) {
      String status = kernel.read(gpu.resolve("numa_status")).orElse("");
      // A GPU with no node has -1, which reads as 0. Node 0 has CPUs.
      long node = Kernel.field(status, "Node:").orElse(0);
      if (node > 0) {
        nodes.add((int) node);
      }
    }
    if (!nodes.isEmpty()) {
      nodesThat("has_generic_initiator").stream().forEach(nodes::add);
      nodesThat("has_cpu").stream().forEach(nodes::remove);
    }
    return nodes;
  }

  private IdSet nodesThat(String file) {
    return IdSet.parse(kernel.read(NUMA.resolve(file)).orElse(""));
  }
}

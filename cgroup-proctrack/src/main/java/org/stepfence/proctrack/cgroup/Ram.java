package org.stepfence.proctrack.cgroup;

import java.nio.file.Path;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;
import org.stepfence.api.IdSet;
import org.stepfence.api.Size;
import org.stepfence.proctrack.kernel.Kernel;
import org.stepfence.proctrack.kernel.KernelException;
import org.stepfence.proctrack.kernel.Log;

/**
 * The RAM of which a cap in percent is a part. That leaves out the memory of GPUs, and reserved
 * huge pages unless their use counts against the cap.
 */
final class Ram {
  private static final Log LOG = new Log(Ram.class);
  private static final Path GPUS = Path.of("/proc/driver/nvidia/gpus");
  private static final Path NUMA = Path.of("/sys/devices/system/node");

  private final Cgroups cgroups;
  private long totalKib;
  private long hugeKib;
  private @Nullable Size known;

  Ram(Cgroups cgroups) {
    this.cgroups = cgroups;
  }

  /** Reads only meminfo, unless that has changed, as when a GPU's memory comes online. */
  synchronized Size get() {
    String meminfo = cgroups.kernel().text(Path.of("/proc/meminfo"));
    long total = Kernel.field(meminfo, "MemTotal:").orElseThrow();
    long huge = Kernel.field(meminfo, "Hugetlb:").orElse(0);
    if (known != null && total == totalKib && huge == hugeKib) {
      return known;
    }
    boolean keepsHuge = huge == 0 || cgroups.chargesHugePages();
    long kibibytes = keepsHuge ? total : total - huge;
    try {
      // The huge pages on a GPU's node must not be taken off twice.
      long page = keepsHuge ? 0 : Kernel.sum(meminfo, "Hugepagesize:");
      for (int node : gpuNodes()) {
        kibibytes -=
            cgroups.proc().ofNumaNode(node, "MemTotal:")
                - page * cgroups.proc().ofNumaNode(node, "HugePages_Total:");
      }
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

  /**
   * Having no CPU does not tell them from CXL memory, so the driver is asked. It names one node for
   * each GPU. Under MIG the memory moves to further nodes, which the firmware describes as generic
   * initiators.
   */
  private Set<Integer> gpuNodes() {
    Set<Integer> nodes = new TreeSet<>();
    for (Path gpu : cgroups.kernel().children(GPUS)) {
      String status = cgroups.kernel().text(gpu.resolve("numa_status"));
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
    return IdSet.parse(cgroups.kernel().text(NUMA.resolve(file)));
  }
}

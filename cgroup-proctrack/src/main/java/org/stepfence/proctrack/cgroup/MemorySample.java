package org.stepfence.proctrack.cgroup;

import static org.stepfence.proctrack.kernel.Kernel.sum;

import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.OptionalLong;
import org.stepfence.api.Size;
import org.stepfence.proctrack.kernel.Kernel;
import org.stepfence.proctrack.kernel.KernelException;

/**
 * A cgroup's memory at one moment, in bytes, with its counters since it was made.
 *
 * @param mapped its own file cache that programs have mapped
 * @param unsettled the doubtful memory that another run may need room for
 * @param unfaulted what it holds that can grow without page faults
 * @param peak the most that was ever in use; empty on v2 before Linux 5.19
 * @param faulted the most that all page faults together can have brought in
 * @param reclaimed the pages that reclaim took; empty on v1
 * @param refaulted the file cache that was read again after reclaim; 0 on v1 in older kernels
 * @param userLeadMicros its CPU time in programs less that in the kernel; 0 on v1, and before any
 *     refault
 * @param stalled the time in which some process waited for memory; empty on v1 and without PSI
 */
public record MemorySample(
    MemoryUse use,
    long mapped,
    long unsettled,
    long unfaulted,
    OptionalLong peak,
    long faulted,
    long majorFaults,
    OptionalLong reclaimed,
    long refaulted,
    Optional<Duration> stalled,
    long userLeadMicros) {
  /** A cgroup that has just been made. */
  public static final MemorySample EMPTY =
      new MemorySample(
          MemoryUse.NONE,
          0,
          0,
          0,
          OptionalLong.empty(),
          0,
          0,
          OptionalLong.empty(),
          0,
          Optional.empty(),
          0);

  static Optional<MemorySample> read(Kernel kernel, boolean v2, Path cgroup, Memory memory) {
    // The peak first: what raises it after that belongs to the next sample.
    Optional<Size> peak = memory.peak(cgroup);
    String stat = memory.stat(cgroup);
    MemoryUse use = memory.use(cgroup, stat).orElse(null);
    if (use == null) {
      return Optional.empty();
    }
    String total = v2 ? "" : "total_";
    long page = kernel.pageSize();
    // One fault can bring in a huge page. v1 counts those only for the whole machine.
    long hugeFaults =
        sum(
            v2 ? stat : kernel.text(Path.of("/proc/vmstat")),
            "thp_fault_alloc",
            "thp_collapse_alloc");
    long refaults = sum(stat, total + "workingset_refault_file", "workingset_refault");
    String cpu = v2 && refaults > 0 ? kernel.text(cgroup.resolve("cpu.stat")) : "";
    long mapped = sum(stat, v2 ? "file_mapped" : "total_mapped_file") - use.locked();
    long unnamed = use.kernel() - sum(stat, "pagetables", "kernel_stack", "slab_unreclaimable");
    return Optional.of(
        new MemorySample(
            use,
            Math.min(use.files(), Math.max(0, mapped)),
            use.doubtful() - (v2 ? use.kernelCache() : 0),
            use.shared() + use.other() + Math.max(0, unnamed),
            peak.isPresent() ? OptionalLong.of(peak.get().bytes()) : OptionalLong.empty(),
            page * (sum(stat, total + "pgfault") + hugeFaults * (page / Long.BYTES)),
            sum(stat, total + "pgmajfault"),
            Kernel.field(stat, "pgsteal"),
            page * refaults,
            v2 ? stalled(kernel, cgroup) : Optional.empty(),
            sum(cpu, "user_usec") - sum(cpu, "system_usec")));
  }

  public long held() {
    return use.held();
  }

  /** All that the kernel would try to take back. */
  public long reclaimable() {
    return use.cache() + use.doubtful();
  }

  private static Optional<Duration> stalled(Kernel kernel, Path cgroup) {
    try {
      String some = kernel.text(cgroup.resolve("memory.pressure")).split("\n", -1)[0];
      String micros = some.substring(some.lastIndexOf('=') + 1);
      return some.contains("total=")
          ? Optional.of(Duration.ofNanos(1000 * Long.parseLong(micros)))
          : Optional.empty();
    } catch (KernelException disabledAtBoot) {
      return Optional.empty();
    }
  }
}

package org.stepfence.proctrack.supervise;

import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.stepfence.proctrack.cgroup.MemoryUse;
import org.stepfence.proctrack.kernel.Kernel;
import org.stepfence.proctrack.kernel.Kernel.Descriptor;
import org.stepfence.proctrack.kernel.Proc;
import org.stepfence.proctrack.kernel.ProcessStatus;
import org.stepfence.proctrack.kernel.Threads.Errand;

/**
 * Divides what a job holds among its processes, so that a shared page counts once, and a process's
 * size is about what its death would free. It reads what is dear only where the cheap figures do
 * not add up to the job's.
 */
final class ProcessSizes {
  private static final long NOTICEABLE_BYTES = 8 << 20;

  private final Proc proc;
  private final Errand errand = new Errand();

  ProcessSizes(Proc proc) {
    this.proc = proc;
  }

  /** In bytes, by pid. {@code use} is that of the cgroup which has these processes. */
  Map<Long, Long> of(List<ProcessStatus> processes, MemoryUse use) {
    Map<Long, Long> sizes = new HashMap<>();
    processes.forEach(process -> sizes.put(process.pid(), process.resident()));
    if (countsTwice(sum(sizes), use.program() + use.shared() + use.locked())) {
      errand.run(() -> proportional(processes)).ifPresent(sizes::putAll);
    }
    long unmapped = use.shared();
    long kernels = use.kernel() + use.other();
    for (ProcessStatus process : processes) {
      sizes.merge(process.pid(), process.pageTables(), Long::sum);
      unmapped -= process.shared();
      kernels -= process.pageTables();
    }
    if (Math.max(unmapped, kernels) >= NOTICEABLE_BYTES) {
      Open open = errand.run(() -> open(processes)).orElse(new Open(Map.of(), Map.of()));
      spread(unmapped, open.files(), sizes);
      spread(kernels, open.channels(), sizes);
    }
    return sizes;
  }

  /** Whether processes whose sizes have this sum must share pages. */
  static boolean countsTwice(long sum, long held) {
    return sum > held + Math.max(NOTICEABLE_BYTES, held / 20);
  }

  private Map<Long, Long> proportional(List<ProcessStatus> processes) {
    Map<Long, Long> sizes = new HashMap<>();
    for (ProcessStatus process : processes) {
      String rollup = proc.text(process.pid(), "smaps_rollup");
      // Before Linux 5.3 there is only the total.
      long files = Kernel.sum(rollup, "Pss_File:");
      long kibibytes =
          Kernel.sum(rollup, "Pss:")
              - Math.max(0, files - Kernel.sum(rollup, "Locked:"))
              - Kernel.sum(rollup, "LazyFree:");
      sizes.put(process.pid(), 1024 * Math.max(0, kibibytes));
    }
    // Before Linux 4.14 there is no such file.
    return sum(sizes) == 0 ? Map.of() : sizes;
  }

  /** The most bytes that each process can hold in each way. */
  private record Open(Map<Long, Long> files, Map<Long, Long> channels) {}

  // A parent that only passed a file on holds it too, so the file goes to whoever writes most.
  private Open open(List<ProcessStatus> processes) {
    Map<Long, Long> written = new HashMap<>();
    for (ProcessStatus process : processes) {
      String io = proc.text(process.pid(), "io");
      written.put(process.pid(), Kernel.sum(io, "wchar:"));
    }
    Open open = new Open(new HashMap<>(), new HashMap<>());
    Map<Object, Long> holders = new HashMap<>();
    for (long pid :
        written.keySet().stream()
            .sorted(
                Comparator.comparing((Long pid) -> written.getOrDefault(pid, 0L))
                    .thenComparing(pid -> pid)
                    .reversed())
            .toList()) {
      for (Descriptor descriptor : proc.kernel().descriptors(pid)) {
        if (!(descriptor instanceof Descriptor.MemoryFile file)) {
          open.channels().merge(pid, NOTICEABLE_BYTES, Long::sum);
        } else if (holders.putIfAbsent(file.key(), pid) == null) {
          open.files().merge(pid, file.bytes(), Long::sum);
        }
      }
    }
    return open;
  }

  private static void spread(long bytes, Map<Long, Long> claims, Map<Long, Long> sizes) {
    double part = Math.min(1, Math.max(0, bytes) / (double) Math.max(1, sum(claims)));
    claims.forEach((pid, claim) -> sizes.merge(pid, (long) (part * claim), Long::sum));
  }

  private static long sum(Map<Long, Long> sizes) {
    return sizes.values().stream().mapToLong(Long::longValue).sum();
  }
}

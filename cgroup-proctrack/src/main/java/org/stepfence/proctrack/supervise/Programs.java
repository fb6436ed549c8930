package org.stepfence.proctrack.supervise;

import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.stepfence.proctrack.cgroup.Cgroups;
import org.stepfence.proctrack.kernel.Proc;
import org.stepfence.proctrack.kernel.ProcessStatus;
import org.stepfence.proctrack.kernel.Threads.Errand;

/** What a cgroup's processes need that the cgroup's own figures do not show. */
final class Programs {

  /** A process that maps no more than this has little but the C library. */
  private static final long FEW_FILES_BYTES = 4 << 20;

  /**
   * What one look found.
   *
   * @param mappedBytes of files, also of those whose cache another job is charged for
   * @param heapRoomBytes how much more their heaps may take, where that is fixed
   * @param sizesItself a runtime among them that sizes its heap by the memory limit
   */
  record Survey(
      long mappedBytes, long heapRoomBytes, @Nullable String sizesItself, long hugePageBytes) {}

  /** {@code mappings} has each one's length, by file and offset. */
  private record Program(long filesWhenRead, Map<String, Long> mappings, Heap heap) {}

  private final Cgroups cgroups;
  private final Proc proc;
  private final Path cgroup;
  private final Errand errand = new Errand();
  private final Map<Long, Program> known = new HashMap<>();
  private OptionalLong cpuMicros = OptionalLong.empty();
  private @Nullable Survey last;

  Programs(Cgroups cgroups, Path cgroup) {
    this.cgroups = cgroups;
    this.proc = cgroups.proc();
    this.cgroup = cgroup;
  }

  /** What has not run since the last look cannot have mapped anything. */
  Survey survey() {
    OptionalLong before = cpuMicros;
    cpuMicros = cgroups.cpuMicros(cgroup);
    if (last == null || cpuMicros.isEmpty() || !cpuMicros.equals(before)) {
      last = look();
    }
    return last;
  }

  private Survey look() {
    List<ProcessStatus> processes =
        cgroups.statuses(cgroup).stream().filter(process -> !process.isSlurmstepd()).toList();
    List<ProcessStatus> large =
        processes.stream().filter(process -> process.files() > FEW_FILES_BYTES).toList();
    known.keySet().retainAll(large.stream().map(ProcessStatus::pid).collect(Collectors.toSet()));
    List<ProcessStatus> stale =
        large.stream().filter(one -> isStale(known.get(one.pid()), one)).toList();
    if (!stale.isEmpty()) {
      errand
          .run(() -> stale.stream().collect(Collectors.toMap(ProcessStatus::pid, this::read)))
          .ifPresentOrElse(known::putAll, () -> cpuMicros = OptionalLong.empty());
    }
    Map<String, Long> mappings = new HashMap<>();
    long resident = 0;
    long heapRoom = 0;
    String sizesItself = null;
    for (ProcessStatus process : large) {
      Program program = known.get(process.pid());
      resident += process.files();
      if (program == null) {
        mappings.put("unread " + process.pid(), process.files());
        continue;
      }
      program.mappings().forEach((part, length) -> mappings.merge(part, length, Math::max));
      heapRoom += Math.max(0, program.heap().fixedBytes() - process.resident());
      sizesItself =
          program.heap().sizesItself() == null ? sizesItself : program.heap().sizesItself();
    }
    // Processes that map the same files share their pages, so both sums are upper bounds.
    long mapped = Math.min(resident, mappings.values().stream().mapToLong(Long::longValue).sum());
    long largest = processes.stream().mapToLong(ProcessStatus::files).max().orElse(0);
    return new Survey(
        Math.max(mapped, largest),
        heapRoom,
        sizesItself,
        cgroups.chargesHugePages() ? 0 : proc.hugePages(processes, errand));
  }

  private static boolean isStale(@Nullable Program program, ProcessStatus process) {
    return program == null || process.files() > program.filesWhenRead() / 8 * 9;
  }

  private Program read(ProcessStatus process) {
    String maps = proc.text(process.pid(), "maps");
    Map<String, Long> mappings = new HashMap<>();
    for (String line : maps.split("\n", -1)) {
      // The addresses, permissions, offset, device, inode and path.
      String[] fields = line.split(" ", 6);
      if (fields.length == 6 && !fields[4].equals("0")) {
        int dash = fields[0].indexOf('-');
        mappings.merge(
            fields[3] + " " + fields[4] + " " + fields[2],
            Long.parseUnsignedLong(fields[0].substring(dash + 1), 16)
                - Long.parseUnsignedLong(fields[0].substring(0, dash), 16),
            Math::max);
      }
    }
    return new Program(
        process.files(), mappings, Heap.of(maps, file -> proc.text(process.pid(), file)));
  }
}

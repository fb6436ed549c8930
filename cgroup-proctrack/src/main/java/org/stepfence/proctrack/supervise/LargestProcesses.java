package org.stepfence.proctrack.supervise;

import java.nio.file.Path;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.stepfence.proctrack.kernel.Proc;
import org.stepfence.proctrack.report.ProcessRecord;
import org.stepfence.proctrack.step.FencedStep;
import org.stepfence.proctrack.step.Machine;

/**
 * The largest of a job's processes at a kill: those that the kernel listed, and those that still
 * run.
 */
final class LargestProcesses {
  private static final int MOST_NAMED = 3;
  private static final int MOST_READ = 1024;
  private static final long LEAST_BYTES = 1 << 20;

  private final Machine machine;
  private final FencedStep step;

  LargestProcesses(Machine machine, FencedStep step) {
    this.machine = machine;
    this.step = step;
  }

  /**
   * At a kill by the kernel, which lists processes for at most two kills a second. Empty if the
   * victim's size is unknown, since a list without it would blame the others.
   *
   * @param hit the cgroup whose limit was hit, if it is known
   */
  List<ProcessRecord> at(OomReport report, Optional<Path> hit) {
    if (report.victim().isEmpty()) {
      return List.of();
    }
    List<OomReport.Row> rows = report.processes();
    // Under a limit that jobs share, the kernel's list has other jobs' processes too.
    Optional<Path> own = hit.filter(cgroup -> cgroup.startsWith(step.jobCgroup()));
    Set<Long> underLimit = machine.cgroups().processes(own.orElse(step.jobCgroup()));
    // What is under the limit and larger than the end of that list is in it, or has grown since.
    long least = rows.stream().mapToLong(row -> row.process().bytes()).min().orElseThrow();
    return largest(
        living().stream()
            .filter(process -> !underLimit.contains(process.pid()) || process.bytes() <= least)
            .toList(),
        rows.stream()
            .filter(
                row ->
                    row.process().pid() == report.pid()
                        || (row.uid() == step.key().uid()
                            && (own.isPresent() || underLimit.contains(row.process().pid()))))
            .map(OomReport.Row::process)
            .toList());
  }

  /** At a kill by the node service. Empty if the victim's size is unknown. */
  List<ProcessRecord> with(ProcessRecord victim) {
    return victim.bytes() == 0 ? List.of() : largest(living(), List.of(victim));
  }

  private static List<ProcessRecord> largest(List<ProcessRecord> now, List<ProcessRecord> then) {
    Map<Long, ProcessRecord> all = new HashMap<>();
    now.forEach(process -> all.put(process.pid(), process));
    then.forEach(process -> all.put(process.pid(), process));
    List<ProcessRecord> largest =
        all.values().stream()
            .sorted(Comparator.comparingLong(ProcessRecord::bytes).reversed())
            .limit(MOST_NAMED)
            .toList();
    long least = Math.max(LEAST_BYTES, largest.get(0).bytes() / 20);
    return largest.stream().filter(process -> process.bytes() >= least).toList();
  }

  private List<ProcessRecord> living() {
    Proc proc = machine.proc();
    return machine.cgroups().processes(step.jobCgroup()).stream()
        .limit(MOST_READ)
        .map(pid -> new ProcessRecord(pid, "", proc.unreclaimableSize(pid).bytes()))
        .filter(
            process ->
                process.bytes() >= LEAST_BYTES
                    && (step.key().uid() == 0 || !proc.isRoots(process.pid())))
        .map(
            process ->
                new ProcessRecord(
                    process.pid(), proc.name(process.pid()).orElse(""), process.bytes()))
        .toList();
  }
}

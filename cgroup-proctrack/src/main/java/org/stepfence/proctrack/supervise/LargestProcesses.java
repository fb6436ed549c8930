package org.stepfence.proctrack.supervise;

import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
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

  /** In a storm of kills, one look at the living serves for this long. */
  private static final long FRESH_NANOS = 1_000_000_000;

  private final Machine machine;
  private final FencedStep step;
  private List<ProcessRecord> living = List.of();
  private long readAt = System.nanoTime() - FRESH_NANOS;

  LargestProcesses(Machine machine, FencedStep step) {
    this.machine = machine;
    this.step = step;
  }

  /** Under a limit that jobs share, the kernel's list has other jobs' processes too. */
  List<ProcessRecord> at(OomReport report, boolean limitIsTheJobsOwn) {
    return with(
        report.processes().stream()
            .filter(
                row ->
                    row.process().pid() == report.pid()
                        || (limitIsTheJobsOwn && row.uid() == step.key().uid()))
            .map(OomReport.Row::process)
            .toList());
  }

  /** Empty if the victim's size is unknown, since a list without it would blame the others. */
  List<ProcessRecord> with(List<ProcessRecord> listed) {
    if (listed.stream().allMatch(process -> process.bytes() == 0)) {
      return List.of();
    }
    Map<Long, ProcessRecord> all = new HashMap<>();
    living().forEach(process -> all.put(process.pid(), process));
    listed.forEach(process -> all.put(process.pid(), process));
    List<ProcessRecord> largest =
        all.values().stream()
            .sorted(Comparator.comparingLong(ProcessRecord::bytes).reversed())
            .limit(MOST_NAMED)
            .toList();
    long least = Math.max(LEAST_BYTES, largest.get(0).bytes() / 20);
    return largest.stream().filter(process -> process.bytes() >= least).toList();
  }

  private List<ProcessRecord> living() {
    if (System.nanoTime() - readAt >= FRESH_NANOS) {
      Proc proc = machine.proc();
      living =
          machine.cgroups().processes(step.jobCgroup()).stream()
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
      readAt = System.nanoTime();
    }
    return living;
  }
}

package org.stepfence.proctrack.supervise;

import java.nio.file.Path;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.stepfence.accounting.KillRecord.ProcessRecord;
import org.stepfence.proctrack.cgroup.MemoryUse;
import org.stepfence.proctrack.job.Step.FencedStep;
import org.stepfence.proctrack.kernel.Proc;

/**
 * The largest of a job's processes at a kill: those that the kernel listed, and those that still
 * run.
 */
record LargestProcesses(FencedStep step, ProcessSizes sizes) {
  private static final int MOST_NAMED = 3;
  private static final long LEAST_BYTES = 1 << 20;

  /**
   * At a kill by the kernel, which lists processes for at most two kills a second. Empty if the
   * victim's size is unknown, since a list without it would blame the others.
   *
   * @param hit the cgroup whose limit was hit, if it is known
   * @param held what the job held under that limit, if that is known
   */
  List<ProcessRecord> at(OomReport report, Optional<Path> hit, Optional<Long> held) {
    if (report.victim().isEmpty()) {
      return List.of();
    }
    // Under a limit that jobs share, the kernel's list has other jobs' processes too.
    Optional<Path> own = hit.filter(cgroup -> cgroup.startsWith(step.jobCgroup()));
    Set<Long> underLimit = step.cgroups().processes(own.orElse(step.jobCgroup()));
    List<ProcessRecord> listed =
        report.processes().stream()
            .filter(
                row ->
                    row.process().pid() == report.pid()
                        || (row.uid() == step.key().uid()
                            && (own.isPresent() || underLimit.contains(row.process().pid()))))
            .map(OomReport.Row::process)
            .toList();
    Map<Long, ProcessRecord> all = living();
    all.remove(report.pid());
    // What is under the limit and larger than the end of that list is in it, or has grown since.
    long least =
        report.processes().stream().mapToLong(row -> row.process().bytes()).min().orElseThrow();
    Set<Long> listedPids = listed.stream().map(ProcessRecord::pid).collect(Collectors.toSet());
    all.values()
        .removeIf(
            one ->
                underLimit.contains(one.pid())
                    && !listedPids.contains(one.pid())
                    && one.bytes() > least);
    long listedBytes = listed.stream().mapToLong(ProcessRecord::bytes).sum();
    if (held.filter(bytes -> bytes > 0 && ProcessSizes.countsTwice(listedBytes, bytes))
        .isPresent()) {
      addWithEachPageOnce(listed, underLimit, held.orElseThrow(), all);
    } else {
      listed.forEach(process -> all.put(process.pid(), process));
    }
    return largest(all.values());
  }

  // The kernel's list counts a page in every process that maps it. The living can be measured, and
  // the dead had the rest.
  private static void addWithEachPageOnce(
      List<ProcessRecord> listed, Set<Long> underLimit, long held, Map<Long, ProcessRecord> all) {
    double dead = 0;
    for (ProcessRecord then : listed) {
      dead += all.containsKey(then.pid()) ? 0 : (double) then.bytes();
      all.computeIfPresent(then.pid(), (pid, now) -> now.bytes() < then.bytes() ? now : then);
    }
    long living =
        all.values().stream()
            .filter(one -> underLimit.contains(one.pid()))
            .mapToLong(ProcessRecord::bytes)
            .sum();
    // They were measured one after another, and a part grows when another that shares it dies.
    double livingPart = Math.min(1, held / (double) Math.max(1, living));
    all.replaceAll((pid, one) -> underLimit.contains(pid) ? scaled(one, livingPart) : one);
    double deadPart = Math.min(1, Math.max(0, held - living) / Math.max(1, dead));
    listed.forEach(then -> all.putIfAbsent(then.pid(), scaled(then, deadPart)));
  }

  private static ProcessRecord scaled(ProcessRecord process, double part) {
    return new ProcessRecord(process.pid(), process.name(), (long) (part * process.bytes()));
  }

  /** At a kill by the node service. Empty if the victim's size is unknown. */
  List<ProcessRecord> with(ProcessRecord victim) {
    Map<Long, ProcessRecord> all = living();
    all.put(victim.pid(), victim);
    return victim.bytes() == 0 ? List.of() : largest(all.values());
  }

  private List<ProcessRecord> largest(Collection<ProcessRecord> all) {
    List<ProcessRecord> largest =
        all.stream()
            .sorted(Comparator.comparingLong(ProcessRecord::bytes).reversed())
            .limit(MOST_NAMED)
            .toList();
    long least = Math.max(LEAST_BYTES, largest.get(0).bytes() / 20);
    return largest.stream().filter(process -> process.bytes() >= least).toList();
  }

  private Map<Long, ProcessRecord> living() {
    Proc proc = step.cgroups().proc();

    MemoryUse use = step.cgroups().memory().use(step.jobCgroup()).orElse(MemoryUse.NONE);
    Map<Long, ProcessRecord> living = new HashMap<>();
    sizes
        .of(step.cgroups().statuses(step.jobCgroup()), use)
        .forEach(
            (pid, bytes) -> {
              if (bytes >= LEAST_BYTES && (step.key().uid() == 0 || !proc.isRoots(pid))) {
                proc.name(pid)
                    .ifPresent(name -> living.put(pid, new ProcessRecord(pid, name, bytes)));
              }
            });
    return living;
  }
}

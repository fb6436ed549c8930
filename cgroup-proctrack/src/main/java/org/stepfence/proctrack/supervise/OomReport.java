package org.stepfence.proctrack.supervise;

import java.util.List;
import java.util.Optional;
import org.stepfence.accounting.KillRecord.ProcessRecord;
import org.stepfence.api.IdSet;
import org.stepfence.proctrack.cgroup.MemoryUse;

/**
 * The kernel's account of one kill. Cgroups are named as in its log.
 *
 * @param limitCgroup the one whose limit was hit; empty if the machine itself ran out
 * @param use what that one held
 * @param processes the largest of those under that limit, if the kernel listed them
 * @param fullNumaNodes those to which the process was bound, if only they ran out
 */
record OomReport(
    Optional<String> limitCgroup,
    String victimCgroup,
    String process,
    long pid,
    Optional<MemoryUse> use,
    Optional<IdSet> fullNumaNodes,
    List<Row> processes) {
  /** A row of the kernel's list of the processes among which it chose. */
  record Row(long uid, ProcessRecord process) {}

  /** The killed process with its size, if the kernel listed it. */
  Optional<ProcessRecord> victim() {
    return processes.stream().map(Row::process).filter(listed -> listed.pid() == pid).findFirst();
  }
}

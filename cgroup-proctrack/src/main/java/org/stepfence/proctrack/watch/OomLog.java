package org.stepfence.proctrack.watch;

import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.stepfence.proctrack.kernel.KernelException;
import org.stepfence.proctrack.kernel.KernelLog;

/** The kernel's accounts of kills. It leaves some out in a storm, and a container may see none. */
interface OomLog {
  /** Removes and gives the reports whose victim's cgroup matches, the oldest first. */
  List<OomReport> claim(Predicate<String> victimCgroup);

  /** Reads {@code /dev/kmsg}, which it opens at the first kill. */
  final class Kmsg implements OomLog {
    private static final Logger LOG = LoggerFactory.getLogger(OomLog.class);

    private @Nullable KernelLog log;
    private @Nullable OomReports reports;

    @Override
    public synchronized List<OomReport> claim(Predicate<String> victimCgroup) {
      try {
        if (log == null || reports == null) {
          log = new KernelLog();
          reports = new OomReports();
        }
        log.drain(reports::accept);
        return reports.claim(victimCgroup);
      } catch (KernelException | LinkageError e) {
        LOG.warn("a kill's process is unknown without the kernel's log: {}", e.getMessage());
        return List.of();
      }
    }
  }
}

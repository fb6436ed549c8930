package org.stepfence.proctrack.supervise;

import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.stepfence.proctrack.kernel.Kernel;
import org.stepfence.proctrack.kernel.KernelException;

/** The kernel's accounts of kills. It leaves some out in a storm, and a container may see none. */
final class OomLog {
  private static final Logger LOG = LoggerFactory.getLogger(OomLog.class);

  private final Kernel kernel;
  private @Nullable OomReports reports;

  OomLog(Kernel kernel) {
    this.kernel = kernel;
  }

  /** Removes and gives the reports whose victim's cgroup matches, the oldest first. */
  synchronized List<OomReport> claim(Predicate<String> victimCgroup) {
    if (reports == null) {
      reports = new OomReports();
    }
    try {
      kernel.drainLog(reports::accept);
    } catch (KernelException | LinkageError e) {
      LOG.warn("a kill's process is unknown without the kernel's log: {}", e.getMessage());
    }
    return reports.claim(victimCgroup);
  }
}

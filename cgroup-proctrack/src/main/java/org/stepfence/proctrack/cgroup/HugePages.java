package org.stepfence.proctrack.cgroup;

import java.util.List;
import org.stepfence.proctrack.kernel.Errand;
import org.stepfence.proctrack.kernel.Kernel;
import org.stepfence.proctrack.kernel.ProcessStatus;

/** Pages from the machine's pool of huge pages, which only their processes show. */
public record HugePages(Kernel kernel, Errand errand, boolean areCharged) {

  /** The bytes that these processes map, and that no memory limit counts. */
  public long outsideLimits(List<ProcessStatus> processes) {
    if (areCharged) {
      return 0;
    }
    List<ProcessStatus> users = processes.stream().filter(one -> one.hugePages() > 0).toList();
    long largest = users.stream().mapToLong(ProcessStatus::hugePages).max().orElse(0);

    return users.size() < 2 ? largest : Math.max(largest, errand.run(() -> once(users)).orElse(0L));
  }

  // The kernel does not say who shares a huge page, so all are taken to share the same ones.
  private long once(List<ProcessStatus> users) {
    long own = 0;
    long shared = 0;
    for (ProcessStatus process : users) {
      String rollup = ProcessStatus.read(kernel, process.pid(), "smaps_rollup").orElse("");
      own += Kernel.sum(rollup, "Private_Hugetlb:");
      shared = Math.max(shared, Kernel.sum(rollup, "Shared_Hugetlb:"));
    }
    return 1024 * (own + shared);
  }
}

package org.stepfence.proctrack.cgroup;

import java.nio.file.Path;
import org.stepfence.proctrack.kernel.Kernel;

/** The pids controller, which is the same on v1 and v2. It counts threads as well as processes. */
public record Pids(Kernel kernel) {

  public void setLimit(Path cgroup, long limit) {
    kernel.write(cgroup.resolve("pids.max"), Long.toString(limit));
  }

  public long current(Path cgroup) {
    return Long.parseLong(kernel.read(cgroup.resolve("pids.current")).orElse("0"));
  }

  /** How many forks a limit has refused. Which cgroup counts one depends on the kernel. */
  public long refusedForks(Path cgroup) {
    return kernel.field(cgroup.resolve("pids.events"), "max").orElse(0);
  }
}

package org.stepfence.proctrack.launch;

import java.util.List;
import org.stepfence.api.Task;
import org.stepfence.proctrack.cgroup.Cgroups;
import org.stepfence.proctrack.cgroup.Layout;
import org.stepfence.proctrack.config.JobSettings;
import org.stepfence.proctrack.job.StepKey;

public final class Layouts {
  private Layouts() {}

  public static Layout of(
      Cgroups cgroups, StepKey key, long stepd, List<Task> tasks, JobSettings rules) {
    return new Locator(cgroups, key, stepd, tasks).locate(rules);
  }
}

package org.stepfence.proctrack.step;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.stepfence.proctrack.cgroup.Cgroups;
import org.stepfence.proctrack.cgroup.Controller;
import org.stepfence.proctrack.config.JobSettings;

/** Finds jobs in our own tree by their folders alone, for when their state is lost. */
public record OwnTree(Cgroups cgroups, JobSettings settings, String node) {
  /** The ids of the jobs that have a folder. */
  public Set<Long> jobs() {
    Set<Long> ids = new TreeSet<>();
    for (Controller controller : Controller.values()) {
      for (Path user : users(controller)) {
        for (Path job : cgroups.kernel().children(user)) {
          String name = String.valueOf(job.getFileName());
          if (name.matches("job_[0-9]{1,10}")) {
            ids.add(Long.parseLong(name.substring("job_".length())));
          }
        }
      }
    }
    return ids;
  }

  /** A job's folders in one hierarchy: none or one. */
  public List<Path> folders(Controller controller, long jobId) {
    List<Path> folders = new ArrayList<>();
    for (Path user : users(controller)) {
      if (cgroups.kernel().exists(user.resolve("job_" + jobId))) {
        folders.add(user.resolve("job_" + jobId));
      }
    }
    return folders;
  }

  private List<Path> users(Controller controller) {
    List<Path> users = new ArrayList<>();
    if (cgroups.isMounted(controller)) {
      for (Path child :
          cgroups.kernel().children(OwnRoot.of(cgroups, controller, settings, node))) {
        if (String.valueOf(child.getFileName()).startsWith("uid_")) {
          users.add(child);
        }
      }
    }
    return users;
  }
}

package org.stepfence.cli;

import java.util.Set;
import org.stepfence.accounting.JobId;
import org.stepfence.proctrack.query.Status;

/**
 * Keeps some jobs, with the levels above them, whose figures still cover all. An empty set keeps
 * everything.
 */
record StatusFilter(Set<Long> uids, Set<JobId> jobs) {
  Status apply(Status status) {
    if (uids.isEmpty() && jobs.isEmpty()) {
      return status;
    }
    return new Status(
        status.time(),
        status.nodes().stream()
            .map(this::apply)
            .filter(node -> !node.users().isEmpty() || !node.leftovers().isEmpty())
            .toList());
  }

  private Status.Node apply(Status.Node node) {
    return new Status.Node(
        node.name(),
        node.fence(),
        node.users().stream()
            .filter(user -> uids.isEmpty() || uids.contains(user.uid()))
            .map(this::apply)
            .filter(user -> !user.jobs().isEmpty())
            .toList(),
        node.leftovers().stream()
            .filter(left -> jobs.isEmpty() && uids.contains(left.uid()))
            .toList());
  }

  private Status.User apply(Status.User user) {
    return new Status.User(
        user.uid(),
        user.name(),
        user.fence(),
        user.jobs().stream()
            .filter(
                job ->
                    jobs.isEmpty() || jobs.stream().anyMatch(id -> id.covers(job.id(), job.name())))
            .toList());
  }
}

package org.stepfence.cli;

import java.util.List;
import org.jspecify.annotations.Nullable;
import org.stepfence.accounting.JobId;
import org.stepfence.proctrack.query.Status;

/**
 * Keeps some jobs, with the levels above them, whose figures still cover all. An empty list keeps
 * everything.
 */
record StatusFilter(List<Long> uids, List<JobId> jobs) {
  Status apply(Status status, @Nullable String configError) {
    return new Status(
        status.time(),
        uids.isEmpty() && jobs.isEmpty()
            ? status.nodes()
            : status.nodes().stream()
                .map(this::apply)
                .filter(node -> !node.users().isEmpty() || !node.leftovers().isEmpty())
                .toList(),
        configError);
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

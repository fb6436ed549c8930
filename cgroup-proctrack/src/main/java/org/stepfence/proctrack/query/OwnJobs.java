package org.stepfence.proctrack.query;

import java.util.Objects;
import java.util.Optional;
import org.stepfence.accounting.RecordJson;
import org.stepfence.accounting.RecordLines;

/**
 * What one user may learn from root's files: their own jobs, with no figure that counts another's.
 */
record OwnJobs(AllJobs all, long uid, Optional<String> userName)
    implements Jobs, StatusReader.Filter {
  @Override
  public boolean hasUser(long other) {
    return other == uid;
  }

  @Override
  public Status status() {
    return status(this);
  }

  Status status(StatusReader.Filter filter) {
    Status whole = all.status(filter, any -> userName);
    return new Status(
        whole.time(),
        whole.nodes().stream()
            .filter(node -> !node.users().isEmpty() || !node.leftovers().isEmpty())
            .map(node -> new Status.Node(node.name(), null, node.users(), node.leftovers()))
            .toList());
  }

  @Override
  public Explanation explain(Target target) {
    return new Explanation(
        LiveJob.explain(all.store, target, any -> userName).stream()
            .filter(job -> Objects.equals(job.uid(), uid))
            .map(Explanation.Job::forUsers)
            .toList());
  }

  @Override
  public RecordLines records() {
    return (wanted, receiver) ->
        all.records()
            .forEach(
                wanted,
                line -> {
                  if (RecordJson.isOf(uid, line)) {
                    // Whether a line comes must not depend on what is hidden in it.
                    RecordJson.forUsers(line)
                        .filter(shown -> shown.contains(wanted))
                        .ifPresent(receiver);
                  }
                });
  }
}

package org.stepfence.proctrack.query;

import java.util.Objects;
import java.util.Optional;
import org.stepfence.accounting.RecordJson;
import org.stepfence.accounting.RecordLines;
import org.stepfence.proctrack.job.StepKey;

/**
 * What one user may learn from root's files: their own jobs, with no figure that counts another's.
 */
record OwnJobs(AllJobs all, long uid, Optional<String> userName) implements Jobs {

  @Override
  public Status status() {
    return status(Optional.empty());
  }

  Status status(Optional<StepKey> asking) {
    Status whole = new StatusReader(all, any -> userName, user -> user == uid, asking).read();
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
        all.records().forEach(wanted, line -> shown(line, wanted).ifPresent(receiver));
  }

  // Whether a line comes must not depend on what is hidden in it.
  private Optional<String> shown(String line, String wanted) {
    return RecordJson.isOf(uid, line)
        ? RecordJson.forUsers(line).filter(shown -> shown.contains(wanted))
        : Optional.empty();
  }
}

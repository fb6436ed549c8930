package org.stepfence.proctrack.summary;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.stepfence.accounting.JobSummary;
import org.stepfence.accounting.NodeUse;
import org.stepfence.accounting.StepRecord;
import org.stepfence.proctrack.job.StepOutline;
import org.stepfence.proctrack.relay.Message;

/**
 * {@code --fence-report} of one srun in a job that prints no report of its own. Its first node
 * speaks for all.
 */
final class StepReport {

  private final StepOutline step;
  private final Messenger messenger;
  private final Map<String, NodeUse> others = new ConcurrentHashMap<>();

  StepReport(StepOutline step, Messenger messenger) {
    this.step = step;
    this.messenger = messenger;
  }

  void receive(Message.StepFigures sent) {
    others.put(sent.use().node(), sent.use());
  }

  /** For a further node. Says whether the first has its figures. */
  boolean send(StepRecord record) {
    Message figures = new Message.StepFigures(NodeUse.ofStep(record));
    Optional<String> first = step.shape().firstNode();
    return first.isPresent()
        && messenger.deliver(true, first.get(), step.key().stepId(), figures, () -> {});
  }

  /** For the first node. */
  JobSummary gather(StepRecord record) {
    if (step.shape().nodeCount() > 1) {
      messenger.await(true, () -> others.size() >= step.shape().nodeCount() - 1);
    }
    List<NodeUse> uses = new ArrayList<>(List.of(NodeUse.ofStep(record)));
    uses.addAll(others.values());
    Set<String> heard = uses.stream().map(NodeUse::node).collect(Collectors.toSet());
    int count = Math.max(0, step.shape().nodeCount() - uses.size());
    List<String> missing =
        step.shape().stepNodes(count == 0 ? 0 : step.shape().nodeCount()).stream()
            .filter(node -> !heard.contains(node))
            .limit(count)
            .toList();
    return JobSummary.of(
        JobSummary.Scope.STEP,
        record.seconds(),
        step.shape().nodeCount(),
        uses,
        new JobSummary.Missing(missing, count, null));
  }
}

package org.stepfence.proctrack.watch;

import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.stepfence.api.Fence;
import org.stepfence.api.Size;
import org.stepfence.api.Task;
import org.stepfence.proctrack.plan.Limit;
import org.stepfence.proctrack.plan.Plan;
import org.stepfence.proctrack.state.JobFolder;
import org.stepfence.proctrack.state.StepState;
import org.stepfence.proctrack.tree.Branch;
import org.stepfence.proctrack.tree.Layout;
import org.stepfence.proctrack.tree.StepKey;

/**
 * A step inside its fence.
 *
 * @param nodeId this node's place among the step's {@code nodeCount}
 */
public record FencedStep(
    StepState state,
    JobFolder job,
    Instant jobFirstSeen,
    Plan plan,
    List<Task> tasks,
    int nodeId,
    int nodeCount)
    implements Fence {

  public StepKey key() {
    return state.key();
  }

  public Layout layout() {
    return state.layout();
  }

  Branch memory() {
    return layout().memory();
  }

  /** The one task in a cgroup, if it holds just one. */
  Optional<Task> taskIn(Path cgroup) {
    int localId = memory().tasks().indexOf(cgroup);
    return localId >= 0 && (tasks.size() == 1 || memory().isAlone(localId))
        ? Optional.of(tasks.get(localId))
        : Optional.empty();
  }

  @Override
  public Optional<Size> jobLimit() {
    return plan.job().map(Limit::size);
  }

  @Override
  public Optional<Size> stepLimit() {
    return plan.step().map(Limit::size);
  }

  @Override
  public Optional<Size> taskLimit(Task task) {
    return plan.tasks().get(task.localId()).map(Limit::size);
  }

  @Override
  public Path jobCgroup() {
    return memory().job();
  }

  @Override
  public Path stepCgroup() {
    return memory().step();
  }

  @Override
  public Path taskCgroup(Task task) {
    return memory().tasks().get(task.localId());
  }
}

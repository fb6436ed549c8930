package org.stepfence.proctrack.job;

import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;
import org.stepfence.api.Task;
import org.stepfence.spi.Slurm;

/** Numbers a step's tasks as {@code SLURM_PROCID} does, across the components of the step. */
public final class Ranks {

  private final Slurm slurm;
  private volatile OptionalInt first;

  public Ranks(StepShape shape, Slurm slurm) {

    this.slurm = slurm;
    this.first = shape.isHeterogeneous() ? OptionalInt.empty() : OptionalInt.of(0);
  }

  /** Makes the ranks exact before any task has started, at the cost of asking the controller. */
  public void settle() {
    if (first.isEmpty()) {
      first = OptionalInt.of(slurm.firstRank());
    }
  }

  /** Exact once a task has started. Until then, it may count from the start of the component. */
  public int of(Task task) {
    if (first.isEmpty()) {
      first = slurm.knownFirstRank();
    }
    return first.orElse(0) + task.globalId();
  }

  /** As {@link #of}, by local id, without asking the shim. */
  public List<Integer> soFar(List<Task> tasks) {
    List<Integer> ranks = new ArrayList<>();
    for (Task task : tasks) {
      ranks.add(first.orElse(0) + task.globalId());
    }
    return ranks;
  }
}

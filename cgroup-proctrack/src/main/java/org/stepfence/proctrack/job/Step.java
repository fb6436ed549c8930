package org.stepfence.proctrack.job;

import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.stepfence.accounting.Entry;
import org.stepfence.api.Fence;
import org.stepfence.api.Size;
import org.stepfence.api.Task;
import org.stepfence.api.TaskInit;
import org.stepfence.proctrack.cgroup.Cgroups;
import org.stepfence.proctrack.cgroup.Fencer;
import org.stepfence.proctrack.cgroup.Layout;
import org.stepfence.proctrack.cgroup.Layout.Branch;
import org.stepfence.proctrack.job.StepShape.Ranks;
import org.stepfence.proctrack.plan.Limit;
import org.stepfence.proctrack.plan.Plan;
import org.stepfence.spi.StepHost;

/** What a launch has made of a step. */
public sealed interface Step {
  /** Empty unless its limits were planned. */
  default Optional<StepOutline> planned() {
    return Optional.empty();
  }

  /** Gives a task what it can read of its limits. */
  default void export(TaskInit task) {
    planned().ifPresent(outline -> TaskVariables.set(task, this));
  }

  /**
   * A step inside its fence; or under {@code Enforce=no}, a step in Slurm's cgroups that is only
   * read.
   *
   * @param joinsJob whether it has just started in a job that had other steps here before
   */
  record FencedStep(
      StepState state,
      StepOutline outline,
      Cgroups cgroups,
      List<Task> tasks,
      Ranks ranks,
      boolean joinsJob)
      implements Step, Fence {
    @Override
    public Optional<StepOutline> planned() {
      return Optional.of(outline);
    }

    public Fencer fencer() {
      return new Fencer(cgroups, layout(), plan());
    }

    public Job job() {
      return outline.job();
    }

    public StepShape shape() {
      return outline.shape();
    }

    public Plan plan() {
      return outline.plan();
    }

    public StepKey key() {
      return state.key();
    }

    public Layout layout() {
      return state.layout();
    }

    /** The step, as a message starts. */
    public String where() {
      return Entry.where(key().node(), outline.shownJob(), key().stepId().toString());
    }

    /** The state, with the ranks that a heterogeneous step learns once its tasks have started. */
    public StepState rankedState() {
      return shape().isHeterogeneous() ? state.withFirstRank(ranks.of(tasks.get(0))) : state;
    }

    /** The task with this rank. */
    public Optional<Task> taskRanked(@Nullable Integer rank) {
      return tasks.stream().filter(task -> Objects.equals(ranks.of(task), rank)).findFirst();
    }

    public Branch memory() {
      return layout().memory();
    }

    public Path tracked() {
      return state.tracked();
    }

    public StepHost host() {
      return outline.host();
    }

    /** The one task in a cgroup, if it holds just one. */
    public Optional<Task> taskIn(Path cgroup) {
      int localId = memory().tasks().indexOf(cgroup);
      return localId >= 0 && (tasks.size() == 1 || memory().isAlone(localId))
          ? Optional.of(tasks.get(localId))
          : Optional.empty();
    }

    @Override
    public Optional<Size> jobLimit() {
      return plan().effectiveJob().map(Limit::size);
    }

    @Override
    public Optional<Size> stepLimit() {
      return plan().effectiveStep().map(Limit::size);
    }

    @Override
    public Optional<Size> taskLimit(Task task) {
      return plan().effectiveTask(task.localId()).map(Limit::size);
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

  /** Under {@code Enforce=no}, in Slurm's memory cgroups, which are only read. */
  record Watched(FencedStep asIfFenced) implements Step {
    @Override
    public Optional<StepOutline> planned() {
      return asIfFenced.planned();
    }
  }

  /** Under {@code Enforce=no}, in no memory cgroup of its own. */
  record Unmeasured(StepOutline outline) implements Step {
    @Override
    public Optional<StepOutline> planned() {
      return Optional.of(outline);
    }
  }

  /** Unfenced only because its own environment says that its job has {@code Enforce=no}. */
  record Claimed() implements Step {}

  /**
   * It has not been launched, has failed before it had a plan, or has been cleaned up by another
   * JVM.
   */
  record Unplanned() implements Step {}
}

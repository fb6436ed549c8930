package org.stepfence.bridge.dispatch;

import java.util.List;
import java.util.Optional;
import org.stepfence.api.ExitStatus;
import org.stepfence.api.Fence;
import org.stepfence.api.Job;
import org.stepfence.api.Resume;
import org.stepfence.api.RunningStep;
import org.stepfence.api.Step;
import org.stepfence.api.StepSetup;
import org.stepfence.api.Task;
import org.stepfence.api.TaskExit;
import org.stepfence.api.TaskHook;

/** A hook in slurmstepd. */
class StepView extends HookView implements StepSetup, Resume {
  final StepHandle handle;

  StepView(Invocation invocation, StepHandle handle) {
    super(invocation);
    this.handle = handle;
  }

  @Override
  public Job job() {
    return handle.job;
  }

  @Override
  public Step step() {
    return handle.items;
  }

  @Override
  public List<Task> tasks() {
    return handle.tasks;
  }

  @Override
  public Optional<Fence> fence() {
    return handle.fence;
  }

  @Override
  public RunningStep running() {
    return handle;
  }

  @Override
  public void tell(String message) {
    handle.tell(message);
  }

  /** A hook about one task. */
  static class OfTask extends StepView implements TaskHook {
    private final Task task;

    OfTask(Invocation invocation, StepHandle handle, Task task) {
      super(invocation, handle);
      this.task = task;
    }

    @Override
    public Task task() {
      return task;
    }
  }

  /** The hook for a task that has ended. */
  static final class OfTaskExit extends OfTask implements TaskExit {
    private final ExitStatus status;

    OfTaskExit(Invocation invocation, StepHandle handle, Task task, ExitStatus status) {
      super(invocation, handle, task);
      this.status = status;
    }

    @Override
    public ExitStatus status() {
      return status;
    }
  }
}

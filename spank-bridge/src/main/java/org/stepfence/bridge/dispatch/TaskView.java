package org.stepfence.bridge.dispatch;

import java.util.List;
import org.stepfence.api.Task;
import org.stepfence.api.TaskHook;

/** A hook about one task, which slurmstepd runs. */
class TaskView extends StepView implements TaskHook {
  private final Task task;

  TaskView(StepState state, Member member, Call call, List<Action> earlier, Task task) {
    super(state, member, call, earlier);
    this.task = task;
  }

  @Override
  public Task task() {
    return task;
  }
}

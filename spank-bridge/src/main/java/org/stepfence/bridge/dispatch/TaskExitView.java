package org.stepfence.bridge.dispatch;

import java.util.List;
import org.stepfence.api.ExitStatus;
import org.stepfence.api.Task;
import org.stepfence.api.TaskExit;

/** The hook for a task that has ended. */
final class TaskExitView extends TaskView implements TaskExit {
  private final ExitStatus status;

  TaskExitView(StepState state, Member member, Call call, Task task, ExitStatus status) {
    super(state, member, call, List.of(), task);
    this.status = status;
  }

  @Override
  public ExitStatus status() {
    return status;
  }
}

package org.stepfence.bridge.dispatch;

import java.util.List;
import java.util.OptionalLong;
import org.stepfence.api.Bytes;
import org.stepfence.api.Rlimit;
import org.stepfence.api.Task;
import org.stepfence.api.TaskInit;
import org.stepfence.spi.Text;

/** A hook that Slurm runs inside the task: all that it asks for becomes an action. */
final class TaskInitView extends StepView.OfTask implements TaskInit {
  private static final int LOWEST_NICE = -20;
  private static final int HIGHEST_NICE = 19;

  TaskInitView(Invocation invocation, StepHandle handle, Task task) {
    super(invocation, handle, task);
  }

  @Override
  public void tell(String message) {
    add(new Action.Print(Text.printableLines(message)));
  }

  @Override
  public void setPriority(int nice) {
    if (nice < LOWEST_NICE || nice > HIGHEST_NICE) {
      throw new IllegalArgumentException(nice + " is no nice value; they run from -20 to 19");
    }
    add(new Action.Priority(nice));
  }

  @Override
  public void setRlimit(Rlimit resource, OptionalLong soft, OptionalLong hard) {
    long softLimit = soft.orElse(Long.MAX_VALUE);
    if (softLimit < 0 || softLimit > hard.orElse(Long.MAX_VALUE)) {
      throw new IllegalArgumentException(
          "the soft limit of " + resource.name() + " must lie between 0 and the hard limit");
    }
    add(new Action.ResourceLimit(resource, soft, hard));
  }

  @Override
  public boolean canPrependArgv() {
    return handle.items.canPrependArgv();
  }

  @Override
  public void prependArgv(List<Bytes> words) {
    if (!canPrependArgv()) {
      throw new UnsupportedOperationException(
          "prependArgv needs Slurm 23.11 or later, and this is " + slurmVersion());
    }
    List<Bytes> copy = List.copyOf(words);
    for (Bytes word : copy) {
      if (EditedEnvironment.holds(word, 0)) {
        throw new IllegalArgumentException(Text.quoted(word.toString()) + " holds a NUL byte");
      }
    }
    add(new Action.PrependArgv(copy));
  }
}

package org.stepfence.examples.renice;

import java.util.Optional;
import org.stepfence.api.Argument;
import org.stepfence.api.Option;
import org.stepfence.api.Plugin;
import org.stepfence.api.SpankPlugin;
import org.stepfence.api.TaskInit;

/** Adds {@code --renice=N}. Load it with {@code Plugin=renice.jar [min=N]}. */
@SpankPlugin(name = "renice")
public final class Renice implements Plugin {
  record Options(
      @Option(name = "renice", help = "Run the tasks at this nice value", min = -20, max = 19)
          Optional<Integer> nice) {}

  record Arguments(
      @Argument(help = "The lowest nice value that users get", byDefault = "0", min = -20, max = 19)
          int min) {}

  // Only root may lower a nice value, and by taskInit the task is the user.
  @Override
  public void taskInitPrivileged(TaskInit hook) {
    Optional<Integer> wanted = hook.options(Options.class).nice();
    if (wanted.isEmpty()) {
      return;
    }
    int min = hook.arguments(Arguments.class).min();
    if (wanted.get() < min && hook.task().globalId() == 0) {
      hook.tell("--renice=" + wanted.get() + " is below this site's minimum; using " + min);
    }
    hook.setPriority(Math.max(wanted.get(), min));
  }
}

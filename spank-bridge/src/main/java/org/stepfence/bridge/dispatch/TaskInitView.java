package org.stepfence.bridge.dispatch;

import java.nio.file.Path;
import java.util.List;
import java.util.OptionalLong;
import org.stepfence.api.Bytes;
import org.stepfence.api.IdSet;
import org.stepfence.api.Rlimit;
import org.stepfence.api.Scheduler;
import org.stepfence.api.Size;
import org.stepfence.api.Task;
import org.stepfence.api.TaskInit;
import org.stepfence.spi.Text;

/** A hook that Slurm runs inside the task: all that it asks for becomes an action. */
final class TaskInitView extends StepView.OfTask implements TaskInit {
  private static final int LOWEST_NICE = -20;
  private static final int HIGHEST_NICE = 19;
  private static final int HIGHEST_PRIORITY = 99;
  private static final int HIGHEST_OOM_SCORE = 1000;
  private static final int LONGEST_PATH = 4095;

  private final boolean privileged;

  TaskInitView(Invocation invocation, StepHandle handle, Task task, boolean privileged) {
    super(invocation, handle, task);
    this.privileged = privileged;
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
      if (word.toString().contains("\0")) {
        throw new IllegalArgumentException(Text.quoted(word.toString()) + " holds a NUL byte");
      }
    }
    add(new Action.PrependArgv(copy));
  }

  @Override
  public void bindMount(Path source, Path target) {
    add(new Action.BindMount(forMount(source), forMount(target)));
  }

  @Override
  public void mountTmpfs(Path target, Size size) {
    // To the kernel, a size of 0 is no limit.
    if (size.bytes() == 0) {
      throw new IllegalArgumentException("a tmpfs needs a size above 0");
    }
    add(new Action.Tmpfs(forMount(target), size));
  }

  private Path forMount(Path path) {
    if (!privileged) {
      throw new IllegalStateException("only root can mount; do it in taskInitPrivileged");
    }
    for (Path name : absolute(path)) {
      if (name.toString().equals("..")) {
        throw new IllegalArgumentException(
            "cannot mount with " + Text.quoted(path.toString()) + "; write it without ..");
      }
    }
    return path;
  }

  private static Path absolute(Path path) {
    if (!path.isAbsolute() || Bytes.of(path.toString()).toByteArray().length > LONGEST_PATH) {
      throw new IllegalArgumentException(
          Text.quoted(path.toString()) + " must start with / and have at most 4095 bytes");
    }
    return path;
  }

  @Override
  public void changeDirectory(Path folder) {
    add(new Action.Directory(absolute(folder)));
    environment().set("PWD", folder.toString());
  }

  @Override
  public void setAffinity(IdSet cpus) {
    if (cpus.isEmpty()) {
      throw new IllegalArgumentException("a task cannot be bound to no CPU");
    }
    add(new Action.Affinity(cpus));
  }

  @Override
  public void setScheduler(Scheduler policy, int priority) {
    boolean realTime = policy == Scheduler.FIFO || policy == Scheduler.RR;
    if (realTime ? priority < 1 || priority > HIGHEST_PRIORITY : priority != 0) {
      throw new IllegalArgumentException(
          priority + " is no priority for " + policy + "; use " + (realTime ? "1 to 99" : "0"));
    }
    add(new Action.Scheduling(policy, priority));
  }

  @Override
  public void setOomScoreAdj(int score) {
    if (score <= -HIGHEST_OOM_SCORE || score > HIGHEST_OOM_SCORE) {
      throw new IllegalArgumentException(score + " is no OOM score for a task; use -999 to 1000");
    }
    add(new Action.OomScoreAdj(score));
  }
}

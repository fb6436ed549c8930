package org.stepfence.lab.site;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import org.stepfence.api.Fence;
import org.stepfence.api.JobSummary;
import org.stepfence.api.MemoryKill;
import org.stepfence.api.MemoryWarning;
import org.stepfence.api.Plugin;
import org.stepfence.api.SpankPlugin;
import org.stepfence.api.Stall;
import org.stepfence.api.TaskHook;

/** Tells what it learns of the fence, and of kills. */
@SpankPlugin(name = "witness")
public final class Witness implements Plugin {
  @Override
  public void taskPostFork(TaskHook hook) throws IOException {
    Fence fence = hook.fence().orElseThrow();
    Path procs = fence.taskCgroup(hook.task()).resolve("cgroup.procs");
    hook.tell(
        "witness: job %s, step %s, task %s, placed %s"
            .formatted(
                fence.jobLimit().orElseThrow(),
                fence.stepLimit().orElseThrow(),
                fence.taskLimit(hook.task()).orElseThrow(),
                Files.readAllLines(procs).contains(Long.toString(hook.task().pid()))));
  }

  @Override
  public void memoryKill(MemoryKill hook) {
    hook.tell(
        "witness: %d killed in rank %d at the %s limit of %s"
            .formatted(
                hook.count(),
                hook.task().orElseThrow().globalId(),
                hook.limitKind().orElseThrow(),
                hook.limit().orElseThrow()));
  }

  @Override
  public void memoryWarning(MemoryWarning hook) {
    hook.tell("witness: warned at the %s limit of %s".formatted(hook.limitKind(), hook.limit()));
  }

  @Override
  public void stall(Stall hook) {
    hook.tell("witness: stalled at " + hook.limit());
  }

  @Override
  public void jobSummary(JobSummary hook) throws IOException {
    Files.writeString(
        Path.of("/lab/summary." + hook.job().id()),
        "%s: %d nodes, %d kills, needed %s of %s, next %s%n"
            .formatted(
                hook.step().id(),
                hook.nodeCount(),
                hook.kills(),
                hook.need().orElseThrow(),
                hook.asked().orElseThrow(),
                hook.advisedOption().orElse("-")),
        StandardOpenOption.CREATE,
        StandardOpenOption.APPEND);
  }
}

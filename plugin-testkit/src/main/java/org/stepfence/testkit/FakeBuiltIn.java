package org.stepfence.testkit;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.stepfence.api.Bytes;
import org.stepfence.api.Fence;
import org.stepfence.api.JobEnd;
import org.stepfence.api.LimitKind;
import org.stepfence.api.Resume;
import org.stepfence.api.Size;
import org.stepfence.api.SpankPlugin;
import org.stepfence.api.StepHook;
import org.stepfence.api.Task;
import org.stepfence.api.TaskExit;
import org.stepfence.spi.BuiltInPlugin;
import org.stepfence.spi.StepEvent;
import org.stepfence.spi.StepHost;
import org.stepfence.spi.TaskExits;

/** Takes the built-in plugin's place: it publishes a fence and reports kills, with no cgroup. */
@SpankPlugin(name = "fence")
final class FakeBuiltIn implements BuiltInPlugin {
  private final StepHost host;
  private final FakeJob job;
  private final List<StepEvent.Kill> kills = new ArrayList<>();
  private boolean failed;

  FakeBuiltIn(StepHost host, FakeJob job) {
    this.host = host;
    this.job = job;
  }

  @Override
  public void tasksForked(StepHook hook) {
    publish(hook);
  }

  @Override
  public void externPostFork(StepHook hook) {
    publish(hook);
  }

  @Override
  public void resume(Resume hook) {
    publish(hook);
  }

  @Override
  public void taskEnded(TaskExits exits) {
    failed = exits.failed();
  }

  @Override
  public void taskExit(TaskExit hook) {
    if (job.killedForMemory.contains(hook.task().globalId())) {
      kills.add(
          new StepEvent.Kill(
              1,
              Optional.of(hook.task()),
              job.argv.stream().findFirst().map(Bytes::toString),
              Optional.of(LimitKind.STEP),
              job.stepMemory));
    }
  }

  /** Reported here, the kills reach the plugins at once and race with no other hook. */
  @Override
  public void lastTaskExit(StepHook hook) {
    job.events.forEach(host::announce);
    kills.forEach(host::announce);
    JobEnd end =
        job.end.orElse(
            !kills.isEmpty() ? JobEnd.OUT_OF_MEMORY : failed ? JobEnd.FAILED : JobEnd.COMPLETED);
    host.announce(
        new StepEvent.Summary(
            Duration.ZERO,
            1,
            0,
            job.need,
            job.jobMemory,
            kills.size(),
            job.advisedOption,
            end,
            end == JobEnd.COMPLETED && !job.signalled && !job.reachedMaxProcesses,
            job.signalled,
            job.readBack,
            job.reachedMaxProcesses));
  }

  private void publish(StepHook hook) {
    // Below a file, so that a plugin under test can write to no real cgroup.
    Path jobCgroup = Path.of("/dev/null", "uid_" + job.uid, "job_" + hook.job().id());
    Path stepCgroup = jobCgroup.resolve("step_" + hook.step().id());
    host.publish(new Limits(job.jobMemory, hook.step().memory().size(), jobCgroup, stepCgroup));
  }

  private record Limits(
      Optional<Size> jobLimit, Optional<Size> stepLimit, Path jobCgroup, Path stepCgroup)
      implements Fence {
    @Override
    public Optional<Size> taskLimit(Task task) {
      return stepLimit;
    }

    @Override
    public Path taskCgroup(Task task) {
      return stepCgroup.resolve("task_" + task.localId());
    }
  }
}

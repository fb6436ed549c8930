package org.stepfence.lab.site;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import org.stepfence.api.HelperExit;
import org.stepfence.api.IdSet;
import org.stepfence.api.Option;
import org.stepfence.api.Plugin;
import org.stepfence.api.Scheduler;
import org.stepfence.api.Size;
import org.stepfence.api.SpankPlugin;
import org.stepfence.api.StepHook;
import org.stepfence.api.TaskHook;
import org.stepfence.api.TaskInit;

/** Asks for the task actions and helpers that the job's options name. */
@SpankPlugin(name = "handyman")
public final class Handyman implements Plugin {
  record Options(
      @Option(name = "do-bind", help = "SOURCE:TARGET") Optional<String> bind,
      @Option(name = "do-tmpfs", help = "Of 1 MiB") Optional<String> tmpfs,
      @Option(name = "do-chdir", help = "Folder") Optional<String> folder,
      @Option(name = "do-root-score", help = "Set as root") Optional<Integer> rootScore,
      @Option(name = "do-score", help = "Set as the user") Optional<Integer> score,
      @Option(name = "do-idle", help = "SCHED_IDLE") boolean idle,
      @Option(name = "do-affinity", help = "CPUs") Optional<String> cpus,
      @Option(name = "do-taskset", help = "CPUs, set from outside") Optional<String> taskset,
      @Option(name = "do-run", help = "Script") Optional<String> run,
      @Option(name = "do-last", help = "Script") Optional<String> last,
      @Option(name = "do-seconds", help = "Its deadline") Optional<Integer> seconds,
      @Option(name = "do-program", help = "Program") Optional<String> program,
      @Option(name = "do-start", help = "Script") Optional<String> start) {}

  @Override
  public void taskInitPrivileged(TaskInit hook) {
    Options asked = hook.options(Options.class);
    asked.folder().map(Path::of).ifPresent(hook::changeDirectory);
    asked
        .bind()
        .map(both -> both.split(":", -1))
        .ifPresent(p -> hook.bindMount(Path.of(p[0]), Path.of(p[1])));
    asked.tmpfs().ifPresent(target -> hook.mountTmpfs(Path.of(target), Size.ofMebibytes(1)));
    asked.rootScore().ifPresent(hook::setOomScoreAdj);
    asked.cpus().map(IdSet::parse).ifPresent(hook::setAffinity);
  }

  @Override
  public void taskPostFork(TaskHook hook) throws IOException, InterruptedException {
    Options asked = hook.options(Options.class);
    if (asked.taskset().isPresent()) {
      new ProcessBuilder("taskset", "-cp", asked.taskset().get(), Long.toString(hook.task().pid()))
          .start()
          .waitFor();
    }
    asked.run().ifPresent(script -> run(hook, "/bin/bash", "-c", script));
    asked.program().ifPresent(program -> run(hook, program));
    asked.start().ifPresent(script -> hook.running().startHelper("/bin/bash", "-c", script));
  }

  @Override
  public void taskInit(TaskInit hook) {
    Options asked = hook.options(Options.class);
    asked.score().ifPresent(hook::setOomScoreAdj);
    if (asked.idle()) {
      hook.setScheduler(Scheduler.IDLE, 0);
    }
  }

  @Override
  public void lastTaskExit(StepHook hook) {
    hook.options(Options.class).last().ifPresent(script -> run(hook, "/bin/bash", "-c", script));
  }

  private static void run(StepHook hook, String... command) {
    Duration deadline = Duration.ofSeconds(hook.options(Options.class).seconds().orElse(20));
    HelperExit exit = hook.running().runHelper(deadline, command);
    String output = exit.output().toString();
    hook.tell(
        "helper: %s, %d bytes"
            .formatted(exit.status().map(String::valueOf).orElse("late"), output.length()));
    hook.tell(output.substring(0, Math.min(output.length(), 2000)));
  }
}

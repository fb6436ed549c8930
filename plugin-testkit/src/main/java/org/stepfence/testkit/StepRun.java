package org.stepfence.testkit;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.stepfence.api.ExitStatus;
import org.stepfence.api.IdSet;
import org.stepfence.api.JobCores;
import org.stepfence.api.JobMemory;
import org.stepfence.api.StepCores;
import org.stepfence.api.StepId;
import org.stepfence.api.StepMemory;
import org.stepfence.api.Task;
import org.stepfence.bridge.dispatch.Call;
import org.stepfence.bridge.dispatch.Reply;
import org.stepfence.bridge.dispatch.SpankHook;
import org.stepfence.bridge.dispatch.StepDispatcher;
import org.stepfence.bridge.dispatch.StepItems;
import org.stepfence.spi.TaskExits;
import org.stepfence.testkit.JobResult.Fate;

/** One step's slurmstepd. */
final class StepRun {
  /** Above Linux's largest pid, so that a plugin under test can signal no real process. */
  private static final long FIRST_PID = 5_000_000;

  private final JobRun run;
  private final FakeJob job;
  private final StepId id;
  private final boolean extern;
  private final FakeShim stepd;
  private final List<Task> tasks;
  private StepDispatcher dispatcher;
  private List<Reply.TaskActions> taskActions = List.of();
  private boolean initialized;
  private boolean launched;

  StepRun(JobRun run, StepId id) {
    this.run = run;
    this.job = run.job;
    this.id = id;
    this.extern = id == StepId.Special.EXTERN;
    this.stepd = new FakeShim(run, extern ? Map.of() : run.client.variables);
    this.tasks =
        IntStream.range(0, extern ? 0 : job.taskCount)
            .mapToObj(rank -> new Task(rank, rank, FIRST_PID + 1 + rank))
            .toList();
    stepd.reachesUser = !extern;
    this.dispatcher = newDispatcher();
  }

  List<LaunchedTask> launch() {
    initialized =
        passes(() -> dispatcher.setUp(SpankHook.INIT, job.node.call(Map.of())))
            && passes(() -> dispatcher.setUp(SpankHook.INIT_POST_OPT, call()));
    launched =
        initialized
            && (extern || passes(() -> dispatcher.setUp(SpankHook.USER_INIT, call())))
            && passes(this::fork);
    return taskActions.stream().map(this::exec).toList();
  }

  private Reply fork() {
    Reply reply = dispatcher.tasksForked(call(), tasks);
    taskActions = reply.tasks();
    return reply;
  }

  private LaunchedTask exec(Reply.TaskActions actions) {
    FakeShim child = new FakeShim(run, stepd.variables);
    child.carryOut(actions.privileged());
    child.carryOut(actions.asUser());
    return child.exec(actions.task());
  }

  void end() {
    boolean givenUp = !launched && run.fate == Fate.NODE_FAULT;
    if (givenUp && !initialized) {
      dispatcher.abandon(); // Slurm skips the exit hook then.
      return;
    }
    if (launched && job.resumed) {
      dispatcher.abandon();
      dispatcher = newDispatcher();
      dispatcher.resume(call(), tasks);
    }

    ExitStatus worst = new ExitStatus.Exited(0);
    for (Task task : givenUp ? List.<Task>of() : tasks) {
      ExitStatus status =
          launched
              ? job.endings.getOrDefault(task.globalId(), new ExitStatus.Exited(0))
              : new ExitStatus.Exited(1);
      worst = worst.equals(new ExitStatus.Exited(0)) ? status : worst;
      dispatcher.taskExit(
          call(),
          task.localId(),
          status,
          new TaskExits(task.localId() == 0, task.localId() == tasks.size() - 1, worst, false, 0));
    }
    stepd.reachesUser = id == StepId.Special.BATCH;
    dispatcher.exit(call());
  }

  private boolean passes(Supplier<Reply> hook) {
    // A job goes on without its extern step.
    return run.passes(stepd, extern ? run.fate : Fate.REFUSED, hook);
  }

  private Call call() {
    return extern ? job.node.call(Map.of()) : run.call();
  }

  private StepDispatcher newDispatcher() {
    boolean hasWholeJob = id instanceof StepId.Special;
    IdSet cores = hasWholeJob ? job.jobCores : job.stepCores;
    int taskCount = Math.max(1, tasks.size());
    StepItems items =
        new StepItems(
            id,
            job.arrayElement,
            /* restartCount= */ 0,
            /* nodeCount= */ 1,
            /* nodeId= */ 0,
            taskCount,
            taskCount,
            /* cpusPerTask= */ 1,
            cores.size(),
            FIRST_PID,
            job.node.version.isAtLeast(23, 11),
            List.of(job.gid),
            new JobMemory(job.jobMemory),
            Optional.of(new JobCores(job.jobCores, job.jobCores)),
            new StepMemory(hasWholeJob ? job.jobMemory : job.stepMemory),
            Optional.of(new StepCores(cores, cores)),
            stepd::argv);
    return new StepDispatcher(run.facts, items, run.site, stepd, false);
  }
}

package org.stepfence.bridge.dispatch;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.stepfence.api.Bytes;
import org.stepfence.api.ExitStatus;
import org.stepfence.api.RunningStep;
import org.stepfence.api.StepHook;
import org.stepfence.api.StepSetup;
import org.stepfence.api.TaskHook;
import org.stepfence.api.TaskInit;
import org.stepfence.spi.StepEvent;
import org.stepfence.spi.TaskExits;

class StepDispatcherTest extends StepCase {
  private static Action set(String name, String value) {
    return new Action.Variable(Action.Scope.JOB, Bytes.of(name), Optional.of(Bytes.of(value)));
  }

  @Test
  void theBuiltInFencesEveryTaskFirstAndExitsLast() {
    StepDispatcher step = step();

    step.tasksForked(call(), TASKS);
    step.taskExit(call(), 1, new ExitStatus.Exited(0), exits(true, false));
    step.taskExit(call(), 0, new ExitStatus.Exited(0), exits(false, true));
    step.exit(call());
    step.abandon();

    assertThat(shim.events)
        .containsExactly(
            "builtIn.tasksForked",
            "site.taskPostFork 0",
            "site.taskPostFork 1",
            "builtIn.taskInit 0",
            "site.taskInit 0",
            "builtIn.taskInit 1",
            "site.taskInit 1",
            "builtIn.lastTaskExit",
            "site.lastTaskExit",
            "site.exit",
            "builtIn.exit");
  }

  @Test
  void aPluginSeesEarlierChangesOfItsOwnTaskAlone() {
    builtIn.at(
        "taskInit",
        hook -> {
          TaskInit task = (TaskInit) hook;
          task.environment().set("RANK" + task.task().globalId(), "yes");
          task.environment().unset("GONE");
        });
    site.at(
        "taskInit",
        hook -> ((TaskInit) hook).tell(((TaskInit) hook).environment().all().toString()));
    shim.environment.addAll(
        Stream.of("A=b=c", "A=second", "GONE=1", "junk").map(Bytes::of).toList());

    Reply reply = step().tasksForked(call(), TASKS);

    assertThat(reply.tasks().get(1).asUser())
        .startsWith(set("RANK5", "yes"))
        .endsWith(new Action.Print("{A=b=c, RANK5=yes}"));
    assertThat(shim.events).containsOnlyOnce("asked for the environment");
  }

  @Test
  void settingAVariableAsksTheShimNothingAndAnAnswerIsKept() {
    site.at(
        "initPostOpt",
        hook -> {
          StepSetup setup = (StepSetup) hook;
          setup
              .environment()
              .set("NAME", setup.job().userName().or(setup.job()::userName).orElse("?"));
        });

    assertThat(step().setUp(SpankHook.INIT_POST_OPT, call()).actions())
        .containsExactly(set("NAME", "?"));
    assertThat(shim.events)
        .filteredOn(e -> e.startsWith("asked"))
        .containsExactly("asked for the user");
  }

  @Test
  void theControllerIsNeverAskedDuringUserInit() {
    site.at("userInit", hook -> ((StepSetup) hook).job().record());

    assertThat(step().setUp(SpankHook.USER_INIT, call()).message())
        .contains("read it first in initPostOpt");
    assertThat(shim.events).doesNotContain("asked for the record");
  }

  @Test
  void unmappedCoresAreANodeFaultOnlyForWhoeverAsks() {
    assertThat(step().tasksForked(call(), TASKS).verdict()).isEqualTo(Reply.Verdict.OK);
    builtIn.at("tasksForked", hook -> ((StepHook) hook).step().cores());

    Reply reply = step().tasksForked(call(), TASKS);

    assertThat(reply.verdict()).isEqualTo(Reply.Verdict.NODE_FAULT);
    assertThat(reply.message()).contains("xcpuinfo_abs_to_mac", "slurmd -C");
  }

  @Test
  void aKillFoundAtTheLastExitReachesTheSiteWhileSrunStillListens() {
    StepEvent.Kill kill =
        new StepEvent.Kill(
            1, Optional.empty(), Optional.empty(), Optional.empty(), Optional.empty());
    builtIn.at("lastTaskExit", hook -> host.announce(kill));
    StepDispatcher step = step();
    step.tasksForked(call(), TASKS);

    step.taskExit(call(), 0, new ExitStatus.Exited(0), exits(false, true));

    assertThat(shim.events)
        .endsWith("builtIn.lastTaskExit", "site.memoryKill", "site.lastTaskExit");
  }

  @Test
  void aRunningStepsHandleEscapesTextAndDoesNothingAfterExit() {
    List<RunningStep> handles = new CopyOnWriteArrayList<>();
    site.at("taskPostFork", hook -> handles.add(((TaskHook) hook).running()));
    StepDispatcher step = step();
    step.tasksForked(call(), TASKS);

    handles.get(0).tell("one\033[2J\ntwo\0");
    handles.get(0).cancelStep();
    step.exit(call());
    handles.get(0).tell("late");
    handles.get(0).cancelJob();

    assertThat(shim.events)
        .endsWith("told one\\x1b[2J\ntwo\\x00", "cancelled the step", "site.exit", "builtIn.exit");
  }

  @Test
  void theBuiltInCanFailAStepAtItsLastExit() {
    builtIn.at("lastTaskExit", hook -> host.markOutOfMemory());
    StepDispatcher step = step();
    step.tasksForked(call(), TASKS);

    assertThat(step.taskExit(call(), 1, new ExitStatus.Exited(0), exits(true, false)).actions())
        .isEmpty();
    assertThat(step.taskExit(call(), 0, new ExitStatus.Exited(0), exits(false, true)).actions())
        .containsExactly(new Action.OutOfMemory());
  }

  @Test
  void aShimThatGoesAwayIsNoExit() {
    StepDispatcher step = step();
    step.tasksForked(call(), TASKS);

    step.abandon();

    assertThat(shim.events).endsWith("site.taskInit 1", "builtIn.abandoned");
  }

  private static TaskExits exits(boolean first, boolean last) {
    return new TaskExits(first, last, new ExitStatus.Exited(0), false, 0);
  }
}

package org.stepfence.bridge.dispatch;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.stepfence.api.Bytes;
import org.stepfence.api.NodeFault;
import org.stepfence.api.Refusal;
import org.stepfence.api.Rlimit;
import org.stepfence.api.StepId;
import org.stepfence.api.TaskInit;

class ContainmentTest extends StepCase {
  private static void assertFault(Reply reply, Reply.Verdict verdict, String... words) {
    assertThat(reply.verdict()).isEqualTo(verdict);
    assertThat(reply.message()).contains(words);
    assertThat(reply.tasks()).isEmpty();
  }

  @Test
  void anExceptionFailsTheJobNamesThePluginAndStillLetsAllExit() {
    site.at("taskPostFork", throwing(new IOException("disk\033")));
    site.at("exit", throwing(new NodeFault("too late")));
    StepDispatcher step = step();

    assertFault(
        step.tasksForked(call(), TASKS),
        Reply.Verdict.JOB_FAULT,
        "'scripted' failed in taskPostFork",
        "disk\\x1b");

    assertThat(step.exit(call()).verdict()).isEqualTo(Reply.Verdict.OK);
    assertThat(shim.events)
        .endsWith("site.taskPostFork 0", "builtIn.refused", "site.exit", "builtIn.exit");
    assertThat(shim.log)
        .anyMatch(text -> text.contains("at org.stepfence"))
        .contains("scripted: too late");
  }

  @Test
  void anExceptionThatCannotBePrintedFailsTheJobToo() {
    site.at(
        "taskInit",
        throwing(
            new Exception() {
              @Override
              public String getMessage() {
                throw new UnsupportedOperationException();
              }
            }));

    assertFault(step().tasksForked(call(), TASKS), Reply.Verdict.JOB_FAULT, "cannot be printed");
  }

  @Test
  void aStuckPluginIsNamedAndNeverCalledBesideItself() throws InterruptedException {
    Semaphore release = new Semaphore(0);
    CountDownLatch stuck = new CountDownLatch(1);
    site.at(
        "taskPostFork",
        hook -> {
          stuck.countDown();
          release.acquireUninterruptibly();
        });
    StepDispatcher step = step();
    step.setUp(SpankHook.INIT_POST_OPT, call());

    Reply reply = step.tasksForked(Call.within(Duration.ofSeconds(2), Map.of()), TASKS);
    stuck.await();
    step.exit(call());
    release.release();

    assertFault(reply, Reply.Verdict.JOB_FAULT, "'scripted' did not finish taskPostFork");
    assertThat(shim.events).contains("builtIn.exit").doesNotContain("site.exit");
  }

  @Test
  void aHookThatGotNoTimeCostsAHealthyPluginNoLaterHook() {
    int steps = 200;
    for (int i = 0; i < steps; i++) {
      StepDispatcher step = step();
      step.setUp(SpankHook.INIT_POST_OPT, Call.within(Duration.ZERO, Map.of()));
      step.exit(call());
    }

    assertThat(shim.events).filteredOn("site.exit"::equals).hasSize(steps);
  }

  @Test
  void anOptionalPluginThatFailsLosesItsActionsAndItsTurnsButForExit() {
    site.at(
        "taskInit",
        hook -> {
          ((TaskInit) hook).setPriority(3);
          throw new NodeFault("the fan has stopped");
        });
    StepDispatcher step = step(new StepId.Numbered(0), true);

    Reply reply = step.tasksForked(call(), TASKS);
    step.exit(call());

    assertThat(reply.tasks()).hasSize(2).allMatch(task -> task.asUser().isEmpty());
    assertThat(shim.events)
        .endsWith("site.taskInit 0", "builtIn.taskInit 1", "site.exit", "builtIn.exit");
    assertThat(shim.log).anyMatch(text -> text.contains("the fan has stopped"));
  }

  @Test
  void anOptionalPluginMayStillRefuse() {
    site.at("initPostOpt", throwing(new Refusal("not today")));

    assertFault(
        step(new StepId.Numbered(0), true).setUp(SpankHook.INIT_POST_OPT, call()),
        Reply.Verdict.JOB_FAULT,
        "scripted: not today");
  }

  @Test
  void theExternStepFailsForANodeFaultAlone() {
    site.at("externPostFork", throwing(new Refusal("no")));
    assertThat(step(StepId.Special.EXTERN, false).tasksForked(call(), List.of()).verdict())
        .isEqualTo(Reply.Verdict.OK);

    builtIn.at("externPostFork", throwing(new NodeFault("one\nline")));
    assertFault(
        step(StepId.Special.EXTERN, false).tasksForked(call(), List.of()),
        Reply.Verdict.NODE_FAULT,
        "one\\x0aline");
  }

  @Test
  void aBadOptionIsTheJobsFault() {
    Call badOption = Call.within(Duration.ofMinutes(5), Map.of("count", Bytes.of("many")));

    assertFault(step().tasksForked(badOption, TASKS), Reply.Verdict.JOB_FAULT, "--count='many'");
  }

  @Test
  void anActionThatNoTaskCouldCarryOutFailsInThePlugin() {
    List<Consumer<TaskInit>> mistakes =
        List.of(
            task -> task.environment().set("A=B", "c"),
            task -> task.environment().set("A", "\0"),
            task -> task.environment().unset(""),
            task -> task.setPriority(20),
            task -> task.setRlimit(Rlimit.CORE, OptionalLong.empty(), OptionalLong.of(1)),
            task -> task.prependArgv(List.of(Bytes.of("nice"))));

    for (Consumer<TaskInit> mistake : mistakes) {
      site.at("taskInit", hook -> mistake.accept((TaskInit) hook));
      assertFault(step().tasksForked(call(), TASKS), Reply.Verdict.JOB_FAULT, "failed in taskInit");
    }
  }
}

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
import org.stepfence.spi.ConfigException;

class ContainmentTest extends StepCase {
  private static void assertFault(Outcome outcome, Outcome.Verdict verdict, String... words) {
    assertThat(outcome.verdict()).isEqualTo(verdict);
    assertThat(outcome.message()).contains(words);
    assertThat(outcome.tasks()).isEmpty();
  }

  @Test
  void anExceptionFailsTheJobNamesThePluginAndStillLetsAllExit() {
    site.at("taskPostFork", throwing(new IOException("disk\033")));
    site.at("exit", throwing(new NodeFault("too late")));
    StepDispatcher step = step();

    assertFault(
        step.taskPostFork(call(), TASKS),
        Outcome.Verdict.JOB_FAULT,
        "'scripted' failed in taskPostFork",
        "disk\\x1b");

    assertThat(step.exit(call()).verdict()).isEqualTo(Outcome.Verdict.OK);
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

    assertFault(step().taskPostFork(call(), TASKS), Outcome.Verdict.JOB_FAULT, "cannot be printed");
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
    step.initPostOpt(call());

    Outcome outcome = step.taskPostFork(Call.within(Duration.ofSeconds(2), Map.of()), TASKS);
    stuck.await();
    step.exit(call());
    release.release();

    assertFault(outcome, Outcome.Verdict.JOB_FAULT, "'scripted' did not finish taskPostFork");
    assertThat(shim.events).contains("builtIn.exit").doesNotContain("site.exit");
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

    Outcome outcome = step.taskPostFork(call(), TASKS);
    step.exit(call());

    assertThat(outcome.tasks()).hasSize(2).allMatch(task -> task.asUser().isEmpty());
    assertThat(shim.events)
        .endsWith("site.taskInit 0", "builtIn.taskInit 1", "site.exit", "builtIn.exit");
    assertThat(shim.log).anyMatch(text -> text.contains("the fan has stopped"));
  }

  @Test
  void anOptionalPluginMayStillRefuse() {
    site.at("initPostOpt", throwing(new Refusal("not today")));

    assertFault(
        step(new StepId.Numbered(0), true).initPostOpt(call()),
        Outcome.Verdict.JOB_FAULT,
        "scripted: not today");
  }

  @Test
  void theExternStepFailsForANodeFaultAlone() {
    site.at("externPostFork", throwing(new Refusal("no")));
    assertThat(step(StepId.Special.EXTERN, false).taskPostFork(call(), List.of()).verdict())
        .isEqualTo(Outcome.Verdict.OK);

    builtIn.at("externPostFork", throwing(new NodeFault("one\nline")));
    assertFault(
        step(StepId.Special.EXTERN, false).taskPostFork(call(), List.of()),
        Outcome.Verdict.NODE_FAULT,
        "one\\x0aline");
  }

  @Test
  void aBrokenConfigIsTheNodesFaultAndABadOptionTheJobs() {
    Sites broken =
        () -> {
          throw new ConfigException(List.of("plugin.conf:1: no such key"));
        };
    Call badOption = Call.within(Duration.ofMinutes(5), Map.of("count", Bytes.of("many")));

    assertFault(
        step(StepId.Special.BATCH, broken).taskPostFork(call(), TASKS),
        Outcome.Verdict.NODE_FAULT,
        "plugin.conf:1");
    assertFault(step().taskPostFork(badOption, TASKS), Outcome.Verdict.JOB_FAULT, "--count='many'");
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
      assertFault(
          step().taskPostFork(call(), TASKS), Outcome.Verdict.JOB_FAULT, "failed in taskInit");
    }
  }
}

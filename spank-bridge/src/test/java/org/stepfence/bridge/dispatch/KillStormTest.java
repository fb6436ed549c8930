package org.stepfence.bridge.dispatch;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.stepfence.api.LimitKind;
import org.stepfence.api.MemoryKill;
import org.stepfence.api.Task;
import org.stepfence.spi.StepEvent;

class KillStormTest extends StepCase {
  private static final int KILLS = 300;

  private final List<MemoryKill> delivered = new CopyOnWriteArrayList<>();
  private final Semaphore entered = new Semaphore(0);
  private final CountDownLatch release = new CountDownLatch(1);
  private final ThreadMXBean threads = ManagementFactory.getThreadMXBean();
  private StepDispatcher step;
  private long threadsBefore;

  /** The site's hook is busy with a first kill until the test releases it. */
  @BeforeEach
  void holdTheHook() throws InterruptedException {
    site.at(
        "memoryKill",
        hook -> {
          delivered.add((MemoryKill) hook);
          entered.release();
          release.await();
        });
    step = step();
    step.tasksForked(call(), TASKS);
    kill(0, LimitKind.STEP, "first");
    entered.acquire();
    threadsBefore = threads.getTotalStartedThreadCount();
  }

  private void kill(int task, LimitKind limit, String name) {
    host.announce(
        new StepEvent.Kill(
            1,
            Optional.of(new Task(task, task, 100 + task)),
            Optional.of(name),
            Optional.of(limit),
            Optional.empty()));
  }

  private List<String> deliveredByTheExit() {
    release.countDown();
    step.exit(call());
    assertThat(threads.getTotalStartedThreadCount() - threadsBefore)
        .as("new threads")
        .isLessThan(5);
    return delivered.stream()
        .skip(1)
        .map(
            kill ->
                "%d from %s by %s in %s"
                    .formatted(
                        kill.count(),
                        kill.processName().orElseThrow(),
                        kill.limitKind().orElseThrow(),
                        kill.task().map(task -> "task " + task.localId()).orElse("several")))
        .toList();
  }

  @Test
  void aStormComesAsOneCall() {

    for (int i = 0; i < KILLS; i++) {
      kill(0, LimitKind.STEP, "hog" + i);
    }
    assertThat(deliveredByTheExit()).containsExactly("300 from hog0 by STEP in task 0");
  }

  @Test
  void aFewKillsKeepTheirTaskAndTheirLimit() {
    kill(0, LimitKind.STEP, "a");
    kill(1, LimitKind.STEP, "b");
    kill(0, LimitKind.JOB, "c");
    kill(0, LimitKind.STEP, "d");

    assertThat(deliveredByTheExit())
        .containsExactly(
            "2 from a by STEP in task 0",
            "1 from b by STEP in task 1",
            "1 from c by JOB in task 0");
  }

  @Test
  void aStormOverManyTasksStillFitsAFewCalls() {
    for (int task = 0; task < KILLS; task++) {
      kill(task, LimitKind.STEP, "hog" + task);
    }

    assertThat(deliveredByTheExit()).hasSize(8).endsWith("293 from hog7 by STEP in several");
    assertThat(delivered.stream().mapToLong(MemoryKill::count).sum()).isEqualTo(1 + KILLS);
  }

  @Test
  void killsKeepComingWhileTheStepRuns() throws InterruptedException {
    release.countDown();
    for (int i = 0; i < KILLS; i++) {
      kill(0, LimitKind.STEP, "hog");
      assertThat(entered.tryAcquire(1, TimeUnit.MINUTES)).isTrue();
    }
  }
}

package org.stepfence.proctrack;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.stepfence.proctrack.kernel.Threads;

/** The supervisor on its real threads. */
class SupervisorTest {
  private static final Duration LONG_ENOUGH = Duration.ofSeconds(30);

  @TempDir Path folder;
  private FakeNode node;

  @BeforeEach
  void start() {
    node = Ways.OWN_V2.node(folder, "");
    node.startJvmOnThreads();
  }

  @AfterEach
  void stop() {
    node.supervisor.close();
  }

  private void kill(FakeStep step) {
    node.oomKill(node.kernel.fork(step.pid(0)), step.fence.stepCgroup(), true);
  }

  private static void awaitMessages(FakeStep step, int count) {
    assertThat(Threads.until(LONG_ENOUGH, () -> step.told.size() >= count)).isTrue();
  }

  @Test
  void aStepThatWantsASignalIsWatchedBeforeItsTasksStart() {
    node.kernel.delayNotifications(Duration.ofMillis(200));
    node.step(1, 400, 0, 200).with(it -> it.signal = Optional.of("USR1@80%")).start();
    assertThat(node.kernel.hasNotifications()).isTrue();
  }

  @Test
  void stepsThatAreStuckDelayNoOtherStepsMessage() {
    Semaphore reader = new Semaphore(0);
    try {
      for (int job = 1; job <= 3; job++) {
        FakeStep stuck = node.step(job, 400, 0, 200).start();
        stuck.afterTelling = reader::acquireUninterruptibly;
        kill(stuck);
        awaitMessages(stuck, 1);
      }
      FakeStep other = node.step(4, 400, 0, 200).start();
      kill(other);
      awaitMessages(other, 1);
    } finally {
      reader.release(3);
    }
  }

  @Test
  void anErrorInOneStepsActionEndsNoThreadForGood() {
    FakeStep failing = node.step(1, 400, 0, 200).start();
    failing.afterTelling =
        () -> {
          throw new OutOfMemoryError("unable to create native thread");
        };
    kill(failing);
    awaitMessages(failing, 1);
    FakeStep other = node.step(2, 400, 0, 200).start();
    kill(other);
    awaitMessages(other, 1);
    assertThat(node.builtIn.isResponsive()).isTrue();
  }

  @Test
  void aStormOfKillsStartsNoThreadForEach() {
    FakeStep step = node.step(1, 400, 0, 200).start();
    Set<Thread> threads = ConcurrentHashMap.newKeySet();
    step.afterTelling = () -> threads.add(Thread.currentThread());
    IntStream.range(0, 300).forEach(i -> kill(step));
    assertThat(Threads.until(LONG_ENOUGH, () -> step.notices.size() == 300)).isTrue();
    assertThat(threads).hasSizeBetween(1, 3);
  }
}

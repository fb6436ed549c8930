package org.stepfence.bridge.loading;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;

class LifetimeTest {
  private final Lifetime lifetime = new Lifetime();
  private final List<String> events = new CopyOnWriteArrayList<>();
  private final CountDownLatch mayFinish = new CountDownLatch(1);

  private Lifetime.Code load() throws InterruptedException {
    mayFinish.await();
    events.add("load");
    return () -> events.add("unload");
  }

  /** Returns once the code waits. */
  private static FutureTask<Boolean> start(Lifetime.Code code) {
    FutureTask<Boolean> task =
        new FutureTask<>(
            () -> {
              code.run();
              return true;
            });
    Thread thread = new Thread(task);
    thread.start();
    while (thread.isAlive() && thread.getState() != Thread.State.WAITING) {
      LockSupport.parkNanos(1_000_000);
    }
    return task;
  }

  @Test
  void stepsThatStartTogetherWaitForOneLoad() throws Exception {
    FutureTask<Boolean> first = start(() -> lifetime.begin(this::load));
    FutureTask<Boolean> second = start(() -> lifetime.begin(this::load));
    assertThat(second).isNotDone();

    mayFinish.countDown();

    assertThat(first.get() && second.get()).isTrue();
    assertThat(events).containsExactly("load");
  }

  @Test
  void aLoadThatIsUnderWayAtTheEndIsUnloadedAndNoneFollows() throws Exception {
    var unused = start(() -> lifetime.begin(this::load));
    assertThat(lifetime.close()).isTrue();
    FutureTask<Boolean> ending = start(lifetime::end);

    mayFinish.countDown();
    ending.get();
    lifetime.begin(this::load);

    assertThat(events).containsExactly("load", "unload");
    assertThat(lifetime.close()).isFalse();
  }
}

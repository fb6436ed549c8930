package org.stepfence.proctrack.supervise;

import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.stepfence.proctrack.kernel.Threads;

/**
 * Runs the actions of each queue in order, away from the loop. One thread serves all queues, and
 * one more starts for each queue that is stuck while others wait.
 */
final class ActionQueues {
  private static final Duration STUCK = Duration.ofMillis(100);
  // Less than a round, or the threads that are no longer needed would take turns for ever.
  private static final long IDLE_MILLIS = 500;
  private static final Duration TIME_TO_END = Duration.ofSeconds(30);

  private final InstantSource clock;
  private final boolean hasThreads;
  private final Map<Queue<?>, Instant> runningSince = new ConcurrentHashMap<>();
  private volatile @Nullable ThreadPoolExecutor threads;

  /** Without threads, an action runs within the call that submits it. */
  ActionQueues(InstantSource clock, boolean hasThreads) {
    this.clock = clock;
    this.hasThreads = hasThreads;
  }

  /** {@code context} starts the warning of an action that failed. */
  <A extends Enum<A>> Queue<A> newQueue(String context, Consumer<A> action) {
    return new Queue<>(new Warnings(context), action);
  }

  /** It holds each action at most once, which bounds it. */
  final class Queue<A extends Enum<A>> implements Runnable {
    private final Warnings warnings;
    private final Consumer<A> perform;
    private final Deque<A> waiting = new ArrayDeque<>(4);
    private boolean scheduled;

    private Queue(Warnings warnings, Consumer<A> perform) {
      this.warnings = warnings;
      this.perform = perform;
    }

    void submit(A action) {
      synchronized (this) {
        if (!waiting.contains(action)) {
          waiting.add(action);
        }
        if (hasThreads && !scheduled) {
          threads().execute(this);
          scheduled = true;
        }
      }
      if (!hasThreads) {
        run();
      }
    }

    @Override
    public void run() {
      runningSince.put(this, clock.instant());
      for (A action; (action = next()) != null; ) {
        try {
          perform.accept(action);
        } catch (RuntimeException | Error e) {
          warnings.of(e);
        }
      }
    }

    private synchronized @Nullable A next() {
      scheduled = !waiting.isEmpty();
      if (!scheduled) {
        runningSince.remove(this);
      }
      return waiting.poll();
    }
  }

  @SuppressWarnings("ErroneousThreadPoolConstructorChecker") // It grows by its core size.
  private synchronized ThreadPoolExecutor threads() {
    if (threads == null) {
      threads =
          new ThreadPoolExecutor(
              1,
              Integer.MAX_VALUE,
              IDLE_MILLIS,
              TimeUnit.MILLISECONDS,
              new LinkedBlockingQueue<>(),
              work -> Threads.create("stepfence-actions", work));
    }
    return threads;
  }

  /** Sees to it that a thread is free for the waiting queues, and says when to call it again. */
  Instant relieveStuckOnes() {
    if (threads == null) {
      return Instant.MAX;
    }
    Instant now = clock.instant();
    int wanted = 1;
    for (Instant since : runningSince.values()) {
      wanted += now.isBefore(since.plus(STUCK)) ? 0 : 1;
    }
    threads.setCorePoolSize(wanted);
    return threads.getQueue().isEmpty() ? Instant.MAX : now.plus(STUCK);
  }

  /** Call it once the loop has ended. */
  void close() {
    if (threads != null) {
      threads.shutdown();
      Threads.until(TIME_TO_END, threads::isTerminated);
    }
  }
}

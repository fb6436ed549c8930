package org.stepfence.proctrack.kernel;

import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Threads that do not keep the JVM alive, and waits with a deadline. */
public final class Threads {
  private static final long LONGEST_PAUSE_NANOS = 20_000_000;

  private Threads() {}

  public static Thread create(String name, Runnable work) {
    Thread thread = new Thread(work, name);
    thread.setDaemon(true);
    return thread;
  }

  public static Thread start(String name, Runnable work) {
    Thread thread = create(name, work);
    thread.start();
    return thread;
  }

  public static void awaitEnd(@Nullable Thread thread, Duration atMost) {
    until(atMost, () -> thread == null || !thread.isAlive());
  }

  /**
   * Whether a condition that nothing announces came true in time. It is tried at once, then ever
   * less often.
   */
  public static boolean until(Duration atMost, BooleanSupplier condition) {
    long deadline = System.nanoTime() + atMost.toNanos();
    for (long pause = 100_000;
        !condition.getAsBoolean();
        pause = Math.min(2 * pause, LONGEST_PAUSE_NANOS)) {
      if (System.nanoTime() - deadline >= 0 || Thread.currentThread().isInterrupted()) {
        return false;
      }
      LockSupport.parkNanos(pause);
    }
    return true;
  }

  /**
   * Reads that wait for a process's memory map, which a hung file server can hold for ever. They
   * run on a thread of their own, and while one is stuck no other starts.
   */
  public static final class Errand {
    private static final Duration PATIENCE = Duration.ofSeconds(1);

    private CompletableFuture<?> last = CompletableFuture.completedFuture(null);

    /** Empty if the work fails or takes too long. */
    public synchronized <T> Optional<T> run(Supplier<T> work) {
      if (!last.isDone()) {
        return Optional.empty();
      }
      CompletableFuture<T> result =
          CompletableFuture.supplyAsync(work, task -> Threads.start("stepfence-errand", task));
      last = result;
      return result
          .thenApply(Optional::of)
          .orTimeout(PATIENCE.toMillis(), TimeUnit.MILLISECONDS)
          .exceptionally(failure -> Optional.empty())
          .join();
    }
  }
}

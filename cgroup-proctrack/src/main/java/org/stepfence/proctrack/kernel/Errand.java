package org.stepfence.proctrack.kernel;

import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;

/**
 * Reads that wait for a process's memory map, which a hung file server can hold for ever. They run
 * on a thread of their own, and while one is stuck no other starts.
 */
public final class Errand {
  private static final Duration PATIENCE = Duration.ofSeconds(1);

  private CompletableFuture<?> last = CompletableFuture.completedFuture(null);

  /** Empty if the work fails or takes too long. */
  public synchronized <T> Optional<T> run(Supplier<T> work) {
    if (!last.isDone()) {
      return Optional.empty();
    }
    CompletableFuture<T> result =
        CompletableFuture.supplyAsync(work, task -> Daemons.start("stepfence-errand", task));
    last = result;
    try {
      return Optional.of(result.get(PATIENCE.toMillis(), TimeUnit.MILLISECONDS));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return Optional.empty();
    } catch (ExecutionException | TimeoutException e) {
      return Optional.empty();
    }
  }
}

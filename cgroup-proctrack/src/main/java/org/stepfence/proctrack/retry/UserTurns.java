package org.stepfence.proctrack.retry;

import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import org.stepfence.accounting.slurm.SlurmCommand;

/**
 * Makes one user's calls one at a time, and none for a while after one that got no answer. Under a
 * rate limit they compete with the user's own commands.
 */
final class UserTurns {
  private static final class Turn {
    final ReentrantLock lock = new ReentrantLock(true);
    long restsUntil = System.nanoTime();
  }

  private final Duration longestWait;
  private final Duration rest;
  private final Map<Long, Turn> turns = new ConcurrentHashMap<>();

  UserTurns(Duration longestWait, Duration rest) {
    this.longestWait = longestWait;
    this.rest = rest;
  }

  <V> V take(long uid, Recent.Question<V> call) throws IOException {
    Turn turn = turns.computeIfAbsent(uid, absent -> new Turn());
    try {
      if (!turn.lock.tryLock(longestWait.toMillis(), TimeUnit.MILLISECONDS)) {
        throw heldUp();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IOException("interrupted", e);
    }
    try {
      if (System.nanoTime() - turn.restsUntil < 0) {
        throw heldUp();
      }
      return call.ask();
    } catch (SlurmCommand.NoAnswer e) {
      turn.restsUntil = System.nanoTime() + rest.toNanos();
      throw e;
    } finally {
      turn.lock.unlock();
    }
  }

  private static IOException heldUp() {
    return new IOException("the controller is holding up this user's calls");
  }
}

package org.stepfence.bridge.loading;

import java.util.concurrent.Callable;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/** Keeps one version of a plugin to one {@code load}, and one {@code unload}. Thread-safe. */
public final class Lifetime {
  /** A call of the plugin's code. */
  public interface Code {
    /** May hang or throw anything. */
    void run() throws Exception;
  }

  private final Lock lock = new ReentrantLock();
  private volatile @Nullable Code unload;
  private volatile boolean over;

  Lifetime() {}

  /** Whether a load has succeeded, and no unload has followed. */
  public boolean isLoaded() {
    return unload != null;
  }

  /** Whether no more hooks may be called. */
  public boolean isOver() {
    return over;
  }

  /** Waits for a load that is under way, and runs this one unless one has succeeded. */
  public void begin(Callable<Code> loadThatGivesItsUnload) throws Exception {
    lock.lockInterruptibly();
    try {
      if (unload == null && !over) {
        unload = loadThatGivesItsUnload.call();
      }
    } finally {
      lock.unlock();
    }
  }

  /** Ends the plugin's hooks. It returns whether there is anything for {@link #end} to do. */
  public boolean close() {
    over = true;
    if (!lock.tryLock()) {
      return true;
    }
    try {
      return unload != null;
    } finally {
      lock.unlock();
    }
  }

  /** Waits for a load or unload that is under way, and runs the unload if that is still due. */
  public void end() throws Exception {
    lock.lockInterruptibly();
    try {
      Code due = unload;
      unload = null;
      if (due != null) {
        due.run();
      }
    } finally {
      lock.unlock();
    }
  }
}

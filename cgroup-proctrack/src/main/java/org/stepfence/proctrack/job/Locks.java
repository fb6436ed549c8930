package org.stepfence.proctrack.job;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.stepfence.proctrack.kernel.KernelException;
import org.stepfence.spi.Text;

/**
 * Locks that hold among threads and processes alike and die with their holder: byte ranges of one
 * file that is never removed. Take a job's before the tree's. A thread may take one that it holds.
 */
public final class Locks {
  private static final Duration DEADLINE = Duration.ofSeconds(30);
  private static final long LONGEST_PAUSE_MILLIS = 20;
  private static final long FIRST_JOB = 16;
  private static final long FIRST_REQUEUE = 1L << 40;

  /** A lock that is held. */
  public interface Held extends AutoCloseable {
    @Override
    void close();
  }

  private final Path file;
  private final Map<Long, Thread> holders = new HashMap<>();

  // Kept open, since closing any descriptor of the file would drop all of this process's locks.
  private @Nullable FileChannel channel;

  Locks(Path file) {
    this.file = file;
  }

  /** Guards the folders and limits that jobs share. */
  public Held tree() {
    return take(0, "the cgroup tree");
  }

  Held counters() {
    return take(1, "the counters");
  }

  Held records() {
    return take(2, "the records");
  }

  public Held leftovers() {
    return take(3, "the tallies of leftovers");
  }

  Held job(long id) {
    return take(FIRST_JOB + id, "job " + id);
  }

  /** Guards the requeue that this slurmstepd asked for. Null if another holds it. */
  public @Nullable Held requeueIfFree(long slurmstepd) {
    return takeIfFree(FIRST_REQUEUE + slurmstepd);
  }

  private synchronized Held take(long position, String what) {
    long deadline = System.nanoTime() + DEADLINE.toNanos();
    try {
      for (long pause = 1;
          System.nanoTime() - deadline < 0;
          pause = Math.min(2 * pause, LONGEST_PAUSE_MILLIS)) {
        Held held = takeIfFree(position);
        if (held != null) {
          return held;
        }
        // A thread's release ends the wait at once. Another process's cannot.
        wait(pause);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    throw new KernelException(
        "lock " + what,
        "another launch has held " + file + " for " + DEADLINE.toSeconds() + " s; try again");
  }

  private synchronized @Nullable Held takeIfFree(long position) {
    if (holders.containsKey(position)) {
      return holders.get(position).equals(Thread.currentThread()) ? () -> {} : null;
    }
    try {
      if (channel == null) {
        channel = PrivateFiles.open(file, StandardOpenOption.READ);
      }
      FileLock lock = channel.tryLock(position, 1, false);
      if (lock == null) {
        return null;
      }
      holders.put(position, Thread.currentThread());
      return () -> release(lock);
    } catch (OverlappingFileLockException e) {
      return null;
    } catch (IOException e) {
      throw new KernelException("lock " + file, Text.reason(e));
    }
  }

  private synchronized void release(FileLock lock) {
    holders.remove(lock.position());
    notifyAll();
    try {
      lock.release();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}

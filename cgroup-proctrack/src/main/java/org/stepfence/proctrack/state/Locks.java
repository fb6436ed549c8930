package org.stepfence.proctrack.state;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.stepfence.proctrack.kernel.KernelException;
import org.stepfence.proctrack.kernel.Poll;

/**
 * Locks that hold among threads and processes alike and die with their holder: byte ranges of one
 * file that is never removed. Take a job's before the tree's. None is re-entrant.
 */
public final class Locks {
  private static final Duration DEADLINE = Duration.ofSeconds(30);
  private static final long FIRST_JOB = 16;

  /** A lock that is held. */
  public interface Held extends AutoCloseable {
    @Override
    void close();
  }

  private final Path file;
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

  public Held records() {
    return take(2, "the records");
  }

  Held leftovers() {
    return take(3, "the tallies of leftovers");
  }

  /** Guards one job's state. */
  public Held job(long id) {
    return take(FIRST_JOB + id, "job " + id);
  }

  private Held take(long position, String what) {
    List<FileLock> taken = new ArrayList<>();
    // The first try spares a step's own JVM the linking of the lambda.
    if (!tryLock(position, taken) && !Poll.until(DEADLINE, () -> tryLock(position, taken))) {
      throw new KernelException(
          "lock " + what,
          "another launch has held " + file + " for " + DEADLINE.toSeconds() + " s; try again");
    }
    return new Range(taken.get(0));
  }

  private record Range(FileLock lock) implements Held {
    @Override
    public void close() {
      try {
        lock.release();
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }

  private synchronized boolean tryLock(long position, List<FileLock> taken) {
    try {
      if (channel == null) {
        channel = PrivateFiles.open(file);
      }
      FileLock lock = channel.tryLock(position, 1, false);
      return lock != null && taken.add(lock);
    } catch (OverlappingFileLockException e) {
      return false;
    } catch (IOException e) {
      throw new KernelException("lock " + file, KernelException.reason(e));
    }
  }
}

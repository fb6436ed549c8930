package org.stepfence.proctrack.retry;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.stepfence.proctrack.kernel.Log;
import org.stepfence.proctrack.state.PrivateFiles;
import org.stepfence.proctrack.state.StateFile;
import org.stepfence.proctrack.state.Store;

/** The orders on this machine, one file each. They outlive their jobs' other state. */
final class Orders {
  private static final Log LOG = new Log(Orders.class);

  private final Path folder;
  // One for all, since closing any descriptor of the file drops all of this process's locks.
  private @Nullable FileChannel locks;
  private int held;

  Orders(Path folder) {
    this.folder = folder;
  }

  List<Order> all() {
    return Store.names(folder).stream()
        .filter(name -> name.matches("[0-9.]+") && !name.startsWith("."))
        .flatMap(name -> StateFile.read(folder.resolve(name), Order::parse).stream())
        .toList();
  }

  Optional<Order> find(long job, Order.Origin origin) {
    return StateFile.read(file(job, origin), Order::parse);
  }

  /** Says whether it could. */
  boolean save(Order order) {
    return StateFile.write(file(order.job().id(), order.origin), order.fields());
  }

  void remove(Order order) {
    file(order.job().id(), order.origin).toFile().delete();
  }

  // The job's next run may give an order while this one is still watched.
  private Path file(long job, Order.Origin origin) {
    return folder.resolve(job + "." + origin.pid() + "." + origin.startTime());
  }

  /** Empty, and nothing is done, if another thread or JVM is at work on the order. */
  <T> Optional<T> alone(Order order, Supplier<T> work) {
    FileLock lock;
    try {
      lock = tryLock(order.origin.pid());
    } catch (IOException e) {
      // Where there is no room for the lock, nobody else has found the order.
      LOG.warn("cannot lock the requeue of job {}: {}", order.shown, e.toString());
      return Optional.of(work.get());
    }
    if (lock == null) {
      return Optional.empty();
    }
    try {
      return Optional.of(work.get());
    } finally {
      release(lock);
    }
  }

  private synchronized @Nullable FileLock tryLock(long position) throws IOException {
    if (locks == null || !locks.isOpen()) {
      locks = PrivateFiles.open(folder.resolve("lock"));
    }
    try {
      FileLock lock = locks.tryLock(position, 1, false);
      held += lock == null ? 0 : 1;
      return lock;
    } catch (OverlappingFileLockException e) {
      return null;
    }
  }

  private synchronized void release(FileLock lock) {
    held--;
    try {
      lock.release();
      if (held == 0) {
        lock.channel().close();
      }
    } catch (IOException e) {
      LOG.debug("the lock has gone with its file", e);
    }
  }
}

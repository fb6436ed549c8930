package org.stepfence.proctrack.retry;

import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.stepfence.proctrack.job.Locks;
import org.stepfence.proctrack.job.StateFile;
import org.stepfence.proctrack.kernel.KernelException;
import org.stepfence.proctrack.kernel.Log;
import org.stepfence.proctrack.kernel.Proc;

/** The orders on this machine, one file each. They outlive their jobs' other state. */
record Orders(Path folder, Locks locks) {
  private static final Log LOG = new Log(Orders.class);

  List<Order> all() {
    return StateFile.readObjects(folder, "", Order.class);
  }

  Optional<Order> find(long job, Proc.Identity origin) {
    return StateFile.readObject(file(job, origin), Order.class);
  }

  /** Says whether it could. */
  boolean save(Order order) {
    return StateFile.writeObject(file(order.job().id(), order.origin), order);
  }

  void remove(Order order) {
    file(order.job().id(), order.origin).toFile().delete();
  }

  // The job's next run may give an order while this one is still watched.
  private Path file(long job, Proc.Identity origin) {
    return folder.resolve(job + "." + origin.pid() + "." + origin.startTime());
  }

  /** Empty, and nothing is done, if another thread or JVM is at work on the order. */
  <T> Optional<T> alone(Order order, Supplier<T> work) {
    Locks.Held lock;
    try {
      lock = locks.requeueIfFree(order.origin.pid());
    } catch (KernelException e) {
      // Where there is no room for the lock, nobody else has found the order.
      LOG.warn("cannot lock the requeue of job {}: {}", order.shown, e.toString());
      return Optional.of(work.get());
    }
    try (lock) {
      return lock == null ? Optional.empty() : Optional.of(work.get());
    }
  }
}

package org.stepfence.proctrack.retry;

import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.stepfence.api.StepHook;
import org.stepfence.proctrack.job.StepOutline;
import org.stepfence.proctrack.job.Store;
import org.stepfence.proctrack.kernel.Log;
import org.stepfence.proctrack.kernel.Proc;
import org.stepfence.proctrack.kernel.Threads;

/**
 * This machine's retries. A batch step works on its own while it lives. What it leaves is finished
 * by the node service, or else by a sweep.
 */
public final class Retries {
  private static final Log LOG = new Log(Retries.class);
  private static final Duration SHORTEST_PAUSE = Duration.ofSeconds(1);
  private static final Duration LONGEST_PAUSE = Duration.ofSeconds(30);

  /** How long after Slurm's delay a sweep stays to see a job start. Later sweeps look again. */
  private static final Duration SWEEPS_WATCH = Duration.ofMinutes(5);

  final Store store;
  final Proc proc;
  final Requeuer slurm;
  final JobOutputs outputs;
  final InstantSource clock;
  final Orders orders;
  private final Semaphore wakeUps = new Semaphore(0);
  private final Set<Long> usersInHand = ConcurrentHashMap.newKeySet();

  Retries(Store store, Proc proc, Requeuer slurm, JobOutputs outputs, InstantSource clock) {
    this.store = store;
    this.proc = proc;
    this.slurm = slurm;
    this.outputs = outputs;
    this.clock = clock;
    this.orders = new Orders(store.folder().resolve("requeues"), store.locks());
  }

  public static Retries real(Store store, Proc proc) {
    return new Retries(store, proc, new SlurmRequeuer(), new UsersFiles(), InstantSource.system());
  }

  /** For a fenced batch step. */
  public Retry of(StepOutline step, StepHook hook) {
    return new Retry(this, step, hook);
  }

  /** In the node service. A user whose calls are held up holds up no other user. */
  public void serve() {
    try {
      while (true) {
        var unused = wakeUps.tryAcquire(startWhatIsDue().toMillis(), TimeUnit.MILLISECONDS);
        wakeUps.drainPermits();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  /** Gives the time until the next look. */
  private Duration startWhatIsDue() {
    try {
      List<Order> all = orders.all();
      dueByUser(all).forEach(this::startTurns);
      return pause(all);
    } catch (RuntimeException e) {
      LOG.warn("cannot look for requeues to finish, and will try again: {}", e.toString());
      return LONGEST_PAUSE;
    }
  }

  private void startTurns(long uid, List<Order> due) {
    if (usersInHand.add(uid)) {
      Threads.start(
          "stepfence-requeue",
          () -> {
            try {
              due.forEach(this::takeLateTurn);
            } finally {
              usersInHand.remove(uid);
            }
          });
    }
  }

  void wake() {
    wakeUps.release();
  }

  /** For a sweep: gives each order that is due one turn. */
  public void takeTurns() {
    dueByUser(orders.all()).values().forEach(due -> due.forEach(this::takeLateTurn));
  }

  /** For a sweep that waits: sleeps until an order may be due, or says that none is worth that. */
  public boolean awaitTurn() throws InterruptedException {
    List<Order> open =
        orders.all().stream()
            .filter(
                order ->
                    order.stage != Order.Stage.WATCHED
                        || order.setbacks > 0
                        || order.due.isBefore(
                            order.since.plus(order.requeueDelay).plus(SWEEPS_WATCH)))
            .toList();
    if (!open.isEmpty()) {
      Thread.sleep(pause(open).toMillis());
    }
    return !open.isEmpty();
  }

  private Duration pause(List<Order> open) {
    Instant now = clock.instant();
    Duration pause = LONGEST_PAUSE;
    for (Order order : open) {
      pause = Collections.min(List.of(pause, Duration.between(now, order.due)));
    }
    return Collections.max(List.of(pause, SHORTEST_PAUSE));
  }

  private Map<Long, List<Order>> dueByUser(List<Order> all) {
    return all.stream()
        .filter(this::isDue)
        .collect(Collectors.groupingBy(order -> order.job().uid()));
  }

  private boolean isDue(Order order) {
    return !order.due.isAfter(clock.instant()) && !proc.isAlive(order.origin);
  }

  private void takeLateTurn(Order listed) {
    try {
      // Another JVM may have taken the turn since the order was read.
      var unused =
          orders.alone(
              listed,
              () ->
                  orders
                      .find(listed.job().id(), listed.origin)
                      .filter(this::isDue)
                      .map(order -> takeTurn(order, line -> false, () -> false)));
    } catch (RuntimeException e) {
      LOG.warn("the requeue of job {} failed, and is tried again: {}", listed.shown, e.toString());
    }
  }

  Requeue.Result takeTurn(Order order, Predicate<String> tell, BooleanSupplier stepRuns) {
    return new Requeue(slurm, orders, clock, order, new Narrator(order, outputs, tell), stepRuns)
        .takeTurn();
  }
}

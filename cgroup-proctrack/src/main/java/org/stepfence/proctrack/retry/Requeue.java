package org.stepfence.proctrack.retry;

import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import org.stepfence.accounting.MemoryRequest;
import org.stepfence.proctrack.kernel.Log;
import org.stepfence.proctrack.retry.Order.Stage;
import org.stepfence.spi.Text;

/**
 * One turn at requeuing a job, with a larger size if it is to have one. It goes as far as the
 * controller lets it. Each turn starts from what the controller shows, so one that was cut short
 * can be taken again.
 *
 * <p>The job is never held. While its size is not yet changed, its start is postponed by a time
 * that runs out by itself. If this node dies, the job therefore runs again as it was.
 *
 * @param stepRuns whether the batch step that gave the order has yet to end
 */
record Requeue(
    Requeuer slurm,
    Orders orders,
    InstantSource clock,
    Order order,
    Narrator narrator,
    BooleanSupplier stepRuns) {
  private static final Log LOG = new Log(Requeue.class);

  /** How often Slurm must say no before a job is cancelled. */
  private static final int REJECTIONS = 3;

  /** For preemptions and failed nodes, which Slurm counts as restarts too. */
  private static final int SPARE_RESTARTS = 20;

  /** A job that gives way is requeued until Slurm has restarted it this often. */
  private static final int MOST_RESTARTS_OF_VICTIM = 10;

  /** It waits this long after its second run, and twice as long after each further one. */
  private static final Duration VICTIMS_FIRST_WAIT = Duration.ofSeconds(30);

  private static final Duration VICTIMS_LONGEST_WAIT = Duration.ofHours(1);

  private static final Duration PATIENCE = Duration.ofHours(6);
  private static final Duration POSTPONEMENT = Duration.ofMinutes(15);

  /** Slurm's own delay will do for the first try, if it is longer than a try can take. */
  private static final Duration ENOUGH_DELAY = Duration.ofSeconds(90);

  private static final Duration SHORTEST_PAUSE = Duration.ofSeconds(1);
  private static final Duration LONGEST_PAUSE = Duration.ofSeconds(30);
  private static final Duration SHORTEST_WATCH = Duration.ofSeconds(10);
  private static final Duration LONGEST_WATCH = Duration.ofHours(1);

  /** How a turn ended. */
  enum Result {
    /** The order is due again. */
    UNFINISHED,
    /** Nothing is left to do for a job that was requeued. */
    DONE,
    REFUSED,
    /** Refused, because no larger size is to be had. */
    EXHAUSTED
  }

  Result takeTurn() {
    Result result;
    try {
      result = advance();
    } catch (IOException e) {
      result = delay(String.valueOf(e.getMessage()));
    }
    if (result == Result.UNFINISHED) {
      order.due = clock.instant().plus(pause());
      orders.save(order);
    } else {
      orders.remove(order);
    }
    return result;
  }

  private Result advance() throws IOException {
    Optional<JobView> found = slurm.look(order.job());
    if (found.isEmpty()) {
      if (order.stage == Stage.ASKED) {
        return refuse("the controller had forgotten the job by the time that it answered");
      }
      narrator.neverRan();
      return Result.DONE;
    }
    JobView job = found.get();
    order.shown = job.shown();
    if (order.stage == Stage.ASKED) {
      if (order.restarts == Order.UNKNOWN || order.restarts == job.restarts()) {
        return requeue(job);
      }
      reach(Stage.REQUEUED);
    }
    return follow(job, false);
  }

  private Result requeue(JobView job) throws IOException {
    boolean runs = stepRuns.getAsBoolean();
    if (Eligibility.isUnsettled(job, runs)) {
      return delay("the job is " + job.state());
    }
    Optional<String> refusal = Eligibility.refusal(order, job, runs);
    if (refusal.isPresent()) {
      return refuse(refusal.get());
    }
    if (job.restarts()
        >= (order.gaveWay() ? MOST_RESTARTS_OF_VICTIM : order.sizes.size() + SPARE_RESTARTS)) {
      narrator.refused("the job has been restarted " + job.restarts() + " times");
      return Result.EXHAUSTED;
    }
    Optional<String> objection =
        order.sizes.isEmpty() && order.request.avoid().isEmpty()
            ? Optional.empty()
            : objection(job);
    if (objection.isPresent() && !order.gaveWay()) {
      narrator.refused(objection.get());
      return Result.EXHAUSTED;
    }
    // A borrower that cannot have more may still find room to borrow next time.
    order.sizes = objection.isPresent() ? List.of() : order.sizes;
    order.restarts = job.restarts();
    orders.save(order);
    try {
      slurm.requeue(job);
    } catch (Requeuer.Rejected e) {
      return refuse(String.valueOf(e.getMessage()));
    }
    // The call also succeeds for a job that has just ended, and then does nothing.
    JobView after = lookAgain();
    if (after.restarts() == order.restarts) {
      return delay("the job is " + after.state());
    }
    reach(Stage.REQUEUED);
    return follow(after, true);
  }

  /** Why the job had better end as it is. Also notes in the order what the job has now. */
  private Optional<String> objection(JobView job) throws IOException {

    ClusterLimits limits = limits();
    order.requeueDelay = limits.requeueDelay();
    order.mebibytesBefore = Sizes.measure(job, order.had);
    if (!order.had.isPerNode() && limits.dividesIn(job.partitions())) {
      long asked = slurm.askedPerCpu(job).orElse(0);
      if (asked > Sizes.of(order.had) && Sizes.isDivided(asked, job.minMemory())) {
        order.had = Sizes.like(order.had, asked);
      }
    }
    Optional<MemoryRequest> next = order.nextSize();
    if (next.isEmpty()) {
      return Optional.of("no size is above its " + order.had);
    }
    long cpus = Sizes.askedCpus(job, order.had);
    ClusterLimits.Need need =
        Sizes.need(order.had, order.mebibytesBefore, cpus / job.nodes(), next.get());
    Optional<String> rejection = limits.objection(job.partitions(), need);
    if (rejection.isEmpty()) {
      // The trial is not quite the job. If its present size fails too, the size is not the cause.
      rejection =
          slurm
              .rejection(job, cpus, next.get())
              .filter(words -> slurm.rejection(job, cpus, order.had).isEmpty());
    }
    if (rejection.isEmpty() || mayFitElsewhere(job, limits, need)) {
      return Optional.empty();
    }
    return Optional.of("Slurm rejects " + next.get() + ": " + Text.quoted(rejection.get()));
  }

  private boolean mayFitElsewhere(JobView job, ClusterLimits limits, ClusterLimits.Need need)
      throws IOException {
    List<String> others =
        limits.partitions().keySet().stream()
            .filter(name -> !job.partitions().contains(name))
            .toList();
    return !others.isEmpty()
        && limits.objection(others, need).isEmpty()
        && slurm.mayHaveOtherPartitions(job);
  }

  private Result follow(JobView job, boolean justRequeued) throws IOException {
    boolean isNextRun = job.restarts() == order.restarts + 1;
    if (!isNextRun || !job.mayBePending()) {
      boolean cancelled = isNextRun && job.state().equals("CANCELLED");
      if (order.stage == Stage.DOOMED && cancelled) {
        narrator.cancelled(order.trouble, Optional.empty());
      } else if (cancelled) {
        narrator.neverRan();
      } else if (order.stage == Stage.REQUEUED && !hasGrown(job) && isNextRun && !order.gaveWay()) {
        narrator.refused("Slurm started the job again before its size could be changed");
      }
      return Result.DONE;
    }
    return switch (order.stage) {
      case ASKED, REQUEUED -> order.sizes.isEmpty() ? keepSize(job) : resize(job, justRequeued);
      case RESIZED -> release(job);
      case WATCHED -> watch(job);
      case DOOMED -> cancel(job, order.trouble);
    };
  }

  private Result keepSize(JobView job) throws IOException {
    avoidNode(job);
    narrator.requeued(Optional.empty(), job);
    reach(Stage.RESIZED);
    return release(job);
  }

  /** Unless the job could then run nowhere. */
  private void avoidNode(JobView job) throws IOException {
    if (order.request.avoid().isEmpty() || order.avoided) {
      return;
    }
    postpone(job);
    JobView elsewhere = job.excluding(order.request.avoid());
    if (slurm.couldStart(elsewhere)) {
      slurm.setExcludedNodes(elsewhere);
      order.avoided = true;
    }
  }

  private Result resize(JobView job, boolean justRequeued) throws IOException {
    Optional<MemoryRequest> wanted = order.nextSize();
    if (wanted.isEmpty()) {
      return cancel(job, "Slurm gives it no more memory with any of the sizes");
    }
    MemoryRequest next = wanted.get();
    String cannot = "cannot give it " + next + ": ";
    if (isOutOfPatience()) {
      return cancel(job, cannot + order.trouble);
    }
    if (!justRequeued || order.requeueDelay.compareTo(ENOUGH_DELAY) < 0) {
      postpone(job);
    }
    // Only now does Slurm show all of the job's partitions.
    ClusterLimits limits = limits();
    Optional<String> objection =
        limits.objection(job.partitions(), Sizes.need(order.had, order.mebibytesBefore, 1, next));
    if (objection.isPresent()) {
      return cancel(job, cannot + objection.get());
    }
    avoidNode(job);
    Optional<String> rejection = setMemory(job, next);
    JobView after = lookAgain();
    // Slurm judges an update by one partition, and keeps the size for the others all the same.
    if (rejection.isPresent() && !(hasGrown(after) && job.partitions().size() > 1)) {
      return ++order.setbacks < REJECTIONS
          ? delay(rejection.get())
          : cancel(after, cannot + rejection.get());
    }
    if (!hasGrown(after)) {
      order.tried = Sizes.of(next);
      return delay(next + " gives the job no more memory");
    }
    // The site's job_submit plugin may have chosen another size.
    boolean divided =
        !next.isPerNode()
            && limits.dividesIn(job.partitions())
            && Sizes.isDivided(Sizes.of(next), after.minMemory());
    narrator.requeued(Optional.of(divided ? next : Sizes.like(next, after.minMemory())), after);
    order.minMemory = after.minMemory();
    reach(Stage.RESIZED);
    return release(after);
  }

  private Optional<String> setMemory(JobView job, MemoryRequest next) throws IOException {
    try {
      slurm.setMemory(job, next);
      return Optional.empty();
    } catch (Requeuer.Rejected e) {
      return Optional.of(String.valueOf(e.getMessage()));
    }
  }

  private boolean hasGrown(JobView job) {
    return Sizes.measure(job, order.had) > order.mebibytesBefore;
  }

  private void postpone(JobView job) throws IOException {
    Instant now = clock.instant();
    if (order.postponedUntil.isBefore(now.plus(POSTPONEMENT.dividedBy(2)))) {
      order.postponed = true;
      orders.save(order);
      startIn(job, POSTPONEMENT);
      order.postponedUntil = now.plus(POSTPONEMENT);
    }
  }

  private Result release(JobView job) throws IOException {
    Duration wait = Duration.ZERO;
    if (order.gaveWay() && order.restarts > 0) {
      wait =
          between(
              Duration.ZERO,
              VICTIMS_FIRST_WAIT.multipliedBy(1L << (order.restarts - 1)),
              VICTIMS_LONGEST_WAIT);
    }
    if (order.postponed || !wait.isZero()) {
      order.requeueDelay = limits().requeueDelay();
      startIn(job, order.requeueDelay.plus(wait).plusSeconds(1));
    }
    reach(Stage.WATCHED);
    return order.sizes.isEmpty() ? Result.DONE : Result.UNFINISHED;
  }

  // Slurm keeps the time even where it objects to the job's size in one partition.
  private void startIn(JobView job, Duration time) throws IOException {
    try {
      slurm.startIn(job, time);
    } catch (Requeuer.Rejected e) {
      LOG.debug("Slurm objects to job " + job.shown(), e);
    }
  }

  // Slurm takes a size above the limits of an association or a QOS, and never starts the job.
  private Result watch(JobView job) throws IOException {
    if (job.minMemory() != order.minMemory && job.partitions().size() == 1) {
      return Result.DONE; // Someone else has taken the job in hand.
    }
    order.setbacks = isHopeless(job) ? order.setbacks + 1 : 0;
    // A reason can be out of date until the scheduler's next pass.
    if (order.setbacks < 2) {
      return Result.UNFINISHED;
    }
    MemoryRequest size = order.nextSize().orElse(order.had);
    return cancel(job, "Slurm will not start it with " + size + ": " + Text.quoted(job.reason()));
  }

  private boolean isHopeless(JobView job) throws IOException {
    if (job.hasSeveralQos()) {
      return false;
    }
    return Eligibility.canNeverStart(job)
        || ((Eligibility.isTooLargeAlone(job) || slurm.exceedsSharedLimit(job))
            && (job.partitions().size() == 1 || limits().haveOneQos(job.partitions())));
  }

  // With its old size it would only die again, and with a rejected one it would wait for ever.
  private Result cancel(JobView job, String why) throws IOException {
    if (order.gaveWay()) {
      // A borrower can run again as it asked, and Slurm may have kept a size that it rejected.
      if (hasGrown(job)) {
        slurm.setMemory(job, order.had);
      }
      order.sizes = List.of();
      return keepSize(lookAgain());
    }
    order.trouble = why;
    reach(Stage.DOOMED);
    try {
      slurm.cancel(job);
      narrator.cancelled(why, Optional.empty());
    } catch (Requeuer.Rejected e) {
      narrator.cancelled(why, Optional.ofNullable(e.getMessage()));
    }
    return Result.DONE;
  }

  // A job is not judged by limits that were changed before it ran out of memory.
  private ClusterLimits limits() throws IOException {
    return slurm.limits(age());
  }

  private Duration age() {
    return Duration.between(order.since, clock.instant());
  }

  private JobView lookAgain() throws IOException {
    return slurm
        .look(order.job())
        .orElseThrow(() -> new IOException("the controller does not know the job"));
  }

  private void reach(Stage stage) {
    order.stage = stage;
    order.setbacks = 0;
    orders.save(order);
  }

  private Result refuse(String why) {
    narrator.refused(why);
    return Result.REFUSED;
  }

  private Result delay(String why) {
    if (order.trouble.isEmpty()) {
      LOG.warn("the requeue of job {} is delayed, and is tried again: {}", order.shown, why);
    }
    if (order.stage != Stage.DOOMED) {
      order.trouble = why;
    }
    return order.stage == Stage.ASKED && order.restarts == Order.UNKNOWN && isOutOfPatience()
        ? refuse(why + "; submit it again with more memory")
        : Result.UNFINISHED;
  }

  private boolean isOutOfPatience() {
    return clock.instant().isAfter(order.since.plus(PATIENCE));
  }

  /** Ever longer, so that a large array that waits for days costs the controller little. */
  private Duration pause() {
    if (order.stage != Stage.WATCHED) {
      return between(SHORTEST_PAUSE, age().dividedBy(10), LONGEST_PAUSE);
    }
    return order.setbacks > 0
        ? SHORTEST_WATCH
        : between(SHORTEST_WATCH.plus(order.requeueDelay), age().dividedBy(2), LONGEST_WATCH);
  }

  private static Duration between(Duration least, Duration time, Duration most) {
    return Collections.max(List.of(least, Collections.min(List.of(time, most))));
  }
}

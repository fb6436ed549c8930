package org.stepfence.proctrack.supervise;

import java.nio.file.Path;
import java.util.Collections;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.stepfence.proctrack.cgroup.Cgroups;
import org.stepfence.proctrack.cgroup.Controller;
import org.stepfence.proctrack.cgroup.Fencer;
import org.stepfence.proctrack.cgroup.Layout.Branch;
import org.stepfence.proctrack.job.Step.FencedStep;
import org.stepfence.proctrack.kernel.Notifications;
import org.stepfence.proctrack.plan.Plan;
import org.stepfence.proctrack.relay.JobRelay;

/** The work that one JVM does once for a job, however many of the job's steps it supervises. */
final class SupervisedJob {
  /** A fenced step through which the job's user and its other nodes are reached. */
  record Speaker(FencedStep step, JobRelay relay) {}

  final Sampler sampler;

  private final Cgroups cgroups;
  private final Path cgroup;
  private final Notifications.Subscription openFiles;
  private final Set<FencedStep> steps = Collections.newSetFromMap(new IdentityHashMap<>());

  private final List<Speaker> speakers = new CopyOnWriteArrayList<>();
  private @Nullable TotalCap total;
  private ActionQueues.@Nullable Queue<Supervisor.Action> totalsQueue;

  private volatile long round = -1;
  private volatile OptionalLong cpuMicros = OptionalLong.empty();
  private final AtomicLong sampledRound = new AtomicLong(-1);
  private final AtomicLong renewedRound = new AtomicLong(-1);
  private volatile long changes;
  private volatile boolean sleeps;
  private long processes = -1;

  SupervisedJob(FencedStep first) {
    this.cgroups = first.cgroups();
    this.cgroup = first.jobCgroup();
    this.sampler = new Sampler(cgroups, cgroup);
    this.openFiles =
        cgroups.kernel().keepOpen(cgroups.memory().filesOfJob(cgroup, first.memory().root()));
  }

  synchronized SupervisedJob add(FencedStep step) {
    steps.add(step);
    sleeps = false;
    return this;
  }

  /** Says whether that was its last step, with which it has ended. */
  synchronized boolean remove(FencedStep step) {
    speakers.removeIf(speaker -> speaker.step().key().equals(step.key()));
    if (steps.remove(step) && steps.isEmpty()) {
      openFiles.cancel();
      if (total != null) {
        total.close();
      }
      return true;
    }
    return false;
  }

  void add(Speaker speaker) {
    speakers.add(speaker);
  }

  /**
   * The step whose output the user is likeliest to see: the script, or else the oldest with tasks.
   */
  Optional<Speaker> speaker() {
    return speakers.stream()
        .min(
            Comparator.comparing((Speaker one) -> !one.step().shape().isScript())
                .thenComparing(one -> one.step().tasks().isEmpty()));
  }

  /** Starts to hold {@code JobMemoryCapTotal}, unless an earlier step has. */
  synchronized void holdTotal(Supplier<TotalCap> fresh, ActionQueues queues) {
    if (total == null) {
      TotalCap cap = fresh.get();
      total = cap;
      totalsQueue = queues.newQueue("cannot add up a job's nodes", action -> cap.check());
    }
  }

  /** Only the loop calls this. */
  synchronized void checkTotal() {
    if (totalsQueue != null) {
      totalsQueue.submit(Supervisor.Action.UPKEEP);
    }
  }

  private synchronized List<FencedStep> steps() {
    return List.copyOf(steps);
  }

  /**
   * Its CPU time in this round of the loop. While that stands still, nothing can have changed in
   * it.
   */
  OptionalLong cpuMicros(long now) {
    if (round != now) {
      OptionalLong before = cpuMicros;
      cpuMicros = cgroups.cpuMicros(cgroup);
      sleeps = before.isPresent() && before.equals(cpuMicros);
      round = now;
    }
    return cpuMicros;
  }

  /** As {@link Sampler#take}, but once in each round. */
  long sample(long now, Plan plan) {
    if (sampledRound.getAndSet(now) != now || sampler.hasNewFollower()) {
      changes = sampler.take(plan.effectiveJob(), plan.report());
    }
    return changes;
  }

  /**
   * Whether the caller is the first to ask in this round, and so is to put the job's limit back.
   */
  boolean isDueForRenewal(long now) {
    return renewedRound.getAndSet(now) != now;
  }

  /**
   * Under {@code MaxProcesses}: says whether the job has more or fewer processes than it had, and
   * then divides the limit anew. While they stay the same, it costs one read.
   *
   * @param hasAllSteps whether no other JVM hosts any
   */
  boolean followProcesses(boolean hasAllSteps) {
    List<FencedStep> limited = steps();
    Optional<Branch> pids =
        limited.isEmpty() || limited.get(0).plan().maxProcesses().isEmpty()
            ? Optional.empty()
            : limited.get(0).layout().find(Controller.PIDS);
    // One step's own limit holds it exactly, so a job that sleeps can wait for its next sample.
    if (pids.isEmpty()
        || (sleeps
            && hasAllSteps
            && limited.stream().filter(step -> !step.tasks().isEmpty()).count() < 2)) {
      return false;
    }
    long before = processes;
    processes = cgroups.tracker().count(pids.get().job());
    if (processes != before && !pids.get().own()) {
      Map<Path, Long> running = Fencer.processesOfSteps(cgroups, pids.get().job());
      limited.forEach(
          step -> step.fencer().unlessGone(() -> step.fencer().shareProcesses(running)));
    }
    return processes != before;
  }
}

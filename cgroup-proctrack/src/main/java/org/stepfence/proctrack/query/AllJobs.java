package org.stepfence.proctrack.query;

import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.function.LongFunction;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.stepfence.accounting.RecordLines;
import org.stepfence.accounting.slurm.Accounting;
import org.stepfence.proctrack.cgroup.Cgroups;
import org.stepfence.proctrack.job.StepKey;
import org.stepfence.proctrack.job.StepShape;
import org.stepfence.proctrack.job.Store;
import org.stepfence.proctrack.job.Watch;
import org.stepfence.proctrack.kernel.Threads.Errand;
import org.stepfence.proctrack.leftovers.Leftovers;
import org.stepfence.spi.StepHost;
import org.stepfence.spi.Text;

/** The jobs on this machine as root sees them, and the ways in which their users can ask. */
public final class AllJobs implements Jobs {

  /** What a signal reached. */
  public record Delivery(String signal, long job, List<Step> steps) {
    /**
     * One step on one node.
     *
     * @param frozen whether its processes wait for a thaw
     */
    public record Step(
        String node, long job, String id, Set<Long> pids, boolean frozen, @Nullable String error) {}

    public List<String> lines() {
      return steps.stream()
          .filter(step -> step.error() == null)
          .map(
              step ->
                  where(step)
                      + "sent "
                      + signal
                      + " to "
                      + Text.count(step.pids().size(), "process")
                      + (step.frozen() ? "; the step is frozen until it gets CONT" : ""))
          .toList();
    }

    public List<String> errors() {
      return steps.stream()
          .filter(step -> step.error() != null)
          .map(step -> where(step) + step.error())
          .toList();
    }

    private static String where(Step step) {
      return step.node() + ": step " + step.job() + "." + step.id() + ": ";
    }
  }

  final Store store;
  final Cgroups cgroups;
  final Leftovers leftovers;
  private final LongFunction<Optional<String>> userNames;

  /** One for all questions, so that a process that hangs costs one thread. */
  final Errand errand;

  public AllJobs(
      Store store, Cgroups cgroups, Leftovers leftovers, LongFunction<Optional<String>> userNames) {
    this(store, cgroups, leftovers, userNames, new Errand());
  }

  private AllJobs(
      Store store,
      Cgroups cgroups,
      Leftovers leftovers,
      LongFunction<Optional<String>> userNames,
      Errand errand) {
    this.errand = errand;
    this.store = store;
    this.cgroups = cgroups;
    this.leftovers = leftovers;
    this.userNames = userNames;
  }

  @Override
  public Status status() {
    return new StatusReader(this, userNames, uid -> true, Optional.empty()).read();
  }

  @Override
  public Explanation explain(Target target) {
    return new Explanation(LiveJob.explain(store, target, userNames));
  }

  @Override
  public RecordLines records() {
    return store.records();
  }

  /** The same jobs, with the names of their users from elsewhere. */
  Jobs withUserNames(LongFunction<Optional<String>> names) {
    return new AllJobs(store, cgroups, leftovers, names, errand);
  }

  /** The signal's name is without SIG, and its number is this machine's. */
  public Delivery signal(Target target, String name, int number, Accounting controller)
      throws IOException {
    return new Signaller(store, cgroups, controller, name, number).send(target);
  }

  /** The caller's own jobs, through the node service. It needs no root. */
  public Jobs throughService() {
    return new ServedJobs(UserSocket.path(store));
  }

  /** In the node service: answers users on a thread, until it is closed. Empty if it cannot. */
  public Optional<Closeable> serveUsers(Supplier<Set<String>> operators) {
    return new UserSocket(this, operators).serve();
  }

  /** For a step that {@code stepfence status} has started: answers it from now on. */
  public Watch answer(StepKey key, StepShape shape, StepHost host) {
    StatusStep step =
        new StatusStep(
            new OwnJobs(this, key.uid(), Optional.empty()),
            key,
            host,
            shape.number(StatusStep.VARIABLE).orElseThrow(),
            new CountDownLatch(1));
    step.start();
    return step;
  }

  public static boolean isStatusStep(StepShape shape) {
    return shape.number(StatusStep.VARIABLE).isPresent()
        && shape.commandStart().equals(List.of(StatusStep.COMMAND));
  }
}

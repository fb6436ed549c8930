package org.stepfence.bridge.dispatch;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.jspecify.annotations.Nullable;
import org.slf4j.event.Level;
import org.stepfence.api.Fence;
import org.stepfence.api.HelperExit;
import org.stepfence.api.Job;
import org.stepfence.api.RunningStep;
import org.stepfence.api.Task;
import org.stepfence.spi.Slurm;
import org.stepfence.spi.StepEvent;
import org.stepfence.spi.StepHost;
import org.stepfence.spi.Text;

/** What outlasts one hook of a step, and may be used from any thread. */
final class StepHandle implements RunningStep, StepHost {

  private static final Duration LONGEST_HELPER = Duration.ofDays(7);

  final StepItems items;
  final Job job;
  private final Shim shim;
  private final StepDispatcher dispatcher;
  private final boolean service;
  volatile List<Task> tasks = List.of();
  volatile Optional<Fence> fence = Optional.empty();
  private final Queue<Action> actions = new ConcurrentLinkedQueue<>();
  volatile long deadlineNanos;
  volatile boolean ended;

  /** From the fencing of the tasks until the last one's exit has been handled. */
  volatile boolean takesHelpers;

  /** What was told before any output could reach the user; null from then on. */
  private @Nullable List<String> toldEarly = new ArrayList<>();

  StepHandle(Caller caller, StepItems items, StepDispatcher dispatcher, boolean service) {
    this.items = items;
    this.job = new JobOnNode(caller, items);
    this.shim = caller.shim;
    this.dispatcher = dispatcher;
    this.service = service;
  }

  @Override
  public void tell(String message) {
    String lines = Text.printableLines(message);
    if (!ended && !keptForLater(lines)) {
      shim.tell(lines);
    }
  }

  private synchronized boolean keptForLater(String lines) {
    return toldEarly != null && toldEarly.add(lines);
  }

  /** From now on, {@link #tell} keeps nothing back. */
  synchronized List<String> takeToldEarly() {
    List<String> told = toldEarly == null ? List.of() : toldEarly;
    toldEarly = null;
    return told;
  }

  @Override
  public HelperExit runHelper(Duration deadline, String... command) {
    if (deadline.isNegative() || deadline.isZero() || deadline.compareTo(LONGEST_HELPER) > 0) {
      throw new IllegalArgumentException(
          deadline + " is no deadline for a helper; give up to 7 days, or use startHelper");
    }
    return shim.runHelper(deadline, checkedHelper(command));
  }

  @Override
  public void startHelper(String... command) {
    List<String> words = checkedHelper(command);
    shim.startHelper(
        words,
        why -> {
          if (takesHelpers) {
            String name = Text.quoted(words.get(0));
            shim.log(Level.WARN, "the helper " + name + " failed: " + Text.printable(why));
          }
        });
  }

  private List<String> checkedHelper(String... command) {
    if (command.length == 0
        || !command[0].startsWith("/")
        || String.join("", command).contains("\0")) {
      throw new IllegalArgumentException(
          "a helper's command must start with an absolute path, and hold no NUL byte");
    }
    if (!takesHelpers || ended) {
      throw new IllegalStateException(
          "a helper needs a step with tasks; run it between taskInitPrivileged and lastTaskExit");
    }
    return List.of(command);
  }

  @Override
  public void cancelStep() {
    if (!ended) {
      shim.cancelStep();
    }
  }

  @Override
  public void cancelJob() {
    if (!ended) {
      shim.cancelJob();
    }
  }

  @Override
  public boolean debugs() {
    return shim.debugs();
  }

  @Override
  public boolean isService() {
    return service;
  }

  @Override
  public void publish(Fence published) {
    fence = Optional.of(published);
  }

  @Override
  public void announce(StepEvent event) {
    dispatcher.queue(event);
  }

  @Override
  public boolean wantsSummary() {
    return dispatcher.wantsSummary();
  }

  @Override
  public void markOutOfMemory() {
    actions.add(new Action.OutOfMemory());
  }

  @Override
  public void writeBeforeTaskEpilog(Path file, String value) {
    actions.add(new Action.TaskEpilogWrite(file, value));
  }

  /** What the built-in plugin has asked of slurmstepd during this hook. */
  List<Action> takeActions() {
    List<Action> taken = new ArrayList<>(actions);
    actions.clear();
    return taken;
  }

  @Override
  public Duration timeLeft() {
    return Duration.ofNanos(deadlineNanos - System.nanoTime());
  }

  @Override
  public Slurm slurm() {
    return shim.slurm();
  }

  @Override
  public void log(String line) {
    shim.log(Level.INFO, Text.printable(line));
  }
}

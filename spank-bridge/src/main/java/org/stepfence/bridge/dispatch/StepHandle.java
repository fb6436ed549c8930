package org.stepfence.bridge.dispatch;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Consumer;
import org.slf4j.event.Level;
import org.stepfence.api.Fence;
import org.stepfence.api.RunningStep;
import org.stepfence.api.Task;
import org.stepfence.spi.KillNotice;
import org.stepfence.spi.Slurm;
import org.stepfence.spi.StepHost;
import org.stepfence.spi.Text;

/** What outlasts one hook of a step, and may be used from any thread. */
final class StepHandle implements RunningStep, StepHost {
  final Facts facts;
  final StepItems items;
  final Answers answers;
  private final boolean service;
  private final Consumer<KillNotice> kills;

  volatile List<Task> tasks = List.of();
  volatile Optional<Fence> fence = Optional.empty();
  private final Queue<Action> actions = new ConcurrentLinkedQueue<>();
  volatile long deadlineNanos;
  volatile boolean ended;

  StepHandle(Facts facts, StepItems items, Shim shim, boolean service, Consumer<KillNotice> kills) {
    this.facts = facts;
    this.items = items;
    this.answers = new Answers(shim);
    this.service = service;
    this.kills = kills;
  }

  @Override
  public void tell(String message) {
    if (!ended) {
      answers.shim.tell(Text.printableLines(message));
    }
  }

  @Override
  public void cancelStep() {
    if (!ended) {
      answers.shim.cancelStep();
    }
  }

  @Override
  public void cancelJob() {
    if (!ended) {
      answers.shim.cancelJob();
    }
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
  public void memoryKill(KillNotice kill) {
    kills.accept(kill);
  }

  @Override
  public void markOutOfMemory() {
    actions.add(new Action.OutOfMemory());
  }

  @Override
  public void writeBeforeTaskEpilog(Path file, String value) {
    if (answers.shim.laterCalls().isPresent()) {
      actions.add(new Action.TaskEpilogWrite(file, value));
    }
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
    return answers.shim.laterCalls().orElse(new FirstRevisionSlurm(facts.jobId(), answers));
  }

  @Override
  public void log(String line) {
    answers.shim.log(Level.INFO, Text.printable(line));
  }
}

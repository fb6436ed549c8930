package org.stepfence.proctrack.watch;

import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.stepfence.proctrack.cgroup.Cgroups;
import org.stepfence.proctrack.cgroup.MemoryUse;
import org.stepfence.proctrack.kernel.Notifications;
import org.stepfence.proctrack.node.Machine;
import org.stepfence.proctrack.node.SharedLimits;
import org.stepfence.proctrack.report.StepRecord;
import org.stepfence.proctrack.state.Locks;
import org.stepfence.proctrack.tree.Fencer;

/** The watch over one step. The watcher's threads and the step's hooks take turns at it. */
public final class StepWatch {
  private static final Duration SHORTEST_PAUSE = Duration.ofSeconds(1);
  private static final Duration LONGEST_PAUSE = Duration.ofSeconds(8);
  private static final int MOST_NODES_REPORTING = 8;

  private final Machine machine;
  private final FencedStep step;
  private final Audience audience;
  private final KillResponse kills;
  private final Usage usage;
  private final EarlyWarning warning;
  private Duration pause = SHORTEST_PAUSE;
  private boolean closed;

  StepWatch(Machine machine, FencedStep step, Audience audience, OomLog oomLog) {
    this.machine = machine;
    this.step = step;
    this.audience = audience;
    this.kills = new KillResponse(machine, step, audience, oomLog);
    this.usage = new Usage(machine, step);
    this.warning = new EarlyWarning(machine.cgroups(), step);
  }

  FencedStep step() {
    return step;
  }

  void subscribe(Notifications<StepWatch> notifications) {
    if (machine.cgroups().isV2()) {
      notifications.onChange(step.stepCgroup().resolve("memory.events"), this);
    } else {
      notifications.onOom(machine.cgroups().kernel(), kills.counter().leaves(), this);
    }
  }

  /** After a notification, which on v2 also comes when file cache is merely reclaimed. */
  synchronized void notified() {
    if (!closed && !kills.counter().isQuiet()) {
      look();
    }
  }

  synchronized void look() {
    if (!closed) {
      kills.look(usage.latest());
    }
  }

  /** Prints a storm's summary once it is due. */
  synchronized void summarize() {
    if (!closed) {
      kills.summarize(Instant.now());
    }
  }

  synchronized boolean killForQuota(long pid, MemoryUse ofUser) {
    return !closed && kills.killForQuota(pid, ofUser);
  }

  /** The periodic work. Gives the time until the next, which grows while nothing changes. */
  synchronized Duration tick() {
    if (closed) {
      return LONGEST_PAUSE;
    }
    boolean changed = usage.sample();
    warning.check().ifPresent(line -> audience.tell(List.of(line)));
    thawIfKilled();
    boolean sharesProcessLimit =
        !step.memory().own() && machine.cgroups().isV2() && step.plan().maxProcesses().isPresent();
    if (sharesProcessLimit) {
      fencer().limitProcesses();
    }
    restoreLimits();
    boolean attentive = changed || sharesProcessLimit || step.plan().report() || warning.isArmed();
    pause =
        attentive ? SHORTEST_PAUSE : Collections.min(List.of(pause.multipliedBy(2), LONGEST_PAUSE));
    return pause;
  }

  private Fencer fencer() {
    return new Fencer(machine.cgroups(), step.layout(), step.plan());
  }

  private void restoreLimits() {
    if (step.memory().own()) {
      return;
    }
    fencer().holdMemory();
    SharedLimits shared = new SharedLimits(machine, step.memory(), step.plan());
    if (shared.isMissing()) {
      try (Locks.Held held = machine.store().locks().tree()) {
        shared.restore();
      }
    }
  }

  // On v1 a frozen process ignores even SIGKILL, so scancel would end in a drained node.
  private void thawIfKilled() {
    Cgroups cgroups = machine.cgroups();
    Path tracked = step.layout().tracked().step();
    if (!cgroups.isV2()
        && cgroups.isFrozen(tracked)
        && cgroups.processes(tracked).stream().anyMatch(machine.proc()::isBeingKilled)) {
      machine.tracker().thaw(tracked);
    }
  }

  /** Takes the last look and prints the report, while output still reaches the user. */
  synchronized StepRecord finish() {
    look();
    closed = true;
    kills.summarize(Instant.MAX);
    if (kills.mustFailStep()) {
      audience.host().failStep();
    }
    StepRecord record = usage.summarize(kills.kills());
    if (step.plan().report() && !step.tasks().isEmpty()) {
      audience.tell(report(record));
    }
    return record;
  }

  private List<String> report(StepRecord record) {
    if (step.nodeId() > 0) {
      return step.nodeId() < MOST_NODES_REPORTING ? List.of(record.brief()) : List.of();
    }
    List<String> lines = new ArrayList<>(record.lines());
    if (step.nodeCount() > MOST_NODES_REPORTING) {
      lines.add(
          "  Only the first "
              + MOST_NODES_REPORTING
              + " of the step's "
              + step.nodeCount()
              + " nodes report; all tell of kills.");
    }
    return lines;
  }

  synchronized void close() {
    closed = true;
  }

  synchronized boolean isClosed() {
    return closed;
  }
}

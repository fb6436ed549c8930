package org.stepfence.proctrack.supervise;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.stepfence.proctrack.cgroup.Cgroups;
import org.stepfence.proctrack.cgroup.MemoryUse;
import org.stepfence.proctrack.kernel.Notifications;
import org.stepfence.proctrack.report.StepRecord;
import org.stepfence.proctrack.state.Branch;
import org.stepfence.proctrack.state.Locks;
import org.stepfence.proctrack.step.FencedStep;
import org.stepfence.proctrack.step.Fencer;
import org.stepfence.proctrack.step.Machine;
import org.stepfence.proctrack.step.SharedLimits;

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
  private final ProcessLimitNotice processLimit;
  private boolean ranksSaved;
  private boolean someTaskFailed;
  private boolean markedOutOfMemory;
  private Duration pause = SHORTEST_PAUSE;
  private boolean closed;

  StepWatch(Machine machine, FencedStep step, Audience audience, OomLog oomLog) {
    this.machine = machine;
    this.step = step;
    this.audience = audience;
    this.kills = new KillResponse(machine, step, audience, oomLog);
    this.usage = new Usage(machine, step);
    this.warning = new EarlyWarning(machine.cgroups(), step);
    this.processLimit = new ProcessLimitNotice(machine.cgroups(), step);
    this.ranksSaved = !step.shape().isHeterogeneous();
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
    warning.check().ifPresent(audience::warn);
    processLimit.check().ifPresent(audience::warn);
    saveRanks();
    thawIfEnding();
    boolean sharesProcessLimit =
        !step.memory().own() && machine.cgroups().isV2() && step.plan().maxProcesses().isPresent();
    if (sharesProcessLimit) {
      fencer().limitProcesses();
    }
    restoreLimits();
    boolean attentive =
        changed
            || sharesProcessLimit
            || step.plan().report()
            || warning.isArmed()
            || processLimit.isArmed();
    pause =
        attentive ? SHORTEST_PAUSE : Collections.min(List.of(pause.multipliedBy(2), LONGEST_PAUSE));
    return pause;
  }

  private void saveRanks() {
    if (!ranksSaved && !step.rankedState().ranks().equals(step.state().ranks())) {
      ranksSaved = true;
      kills.saveState();
    }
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

  // Slurm would wait for ever, and drain the node: on v1 a frozen process ignores even SIGKILL, and
  // a task's epilog freezes as it joins the step.
  private void thawIfEnding() {
    Cgroups cgroups = machine.cgroups();
    Branch tracked = step.layout().tracked();
    if ((!cgroups.isV2() || tracked.own())
        && cgroups.freezer().isFrozen(tracked.step())
        && (!cgroups.processes(tracked.taskEpilogs()).isEmpty()
            || cgroups.processes(tracked.step()).stream()
                .anyMatch(machine.proc()::isBeingKilled))) {
      machine.tracker().thaw(tracked.step());
    }
  }

  /**
   * task/cgroup calls a step out of memory if it has had a kill when its first task ends, whatever
   * that task's status. After that, a kill only names the cause of a step that fails anyway.
   */
  public synchronized void taskEnded(boolean first, boolean failed) {
    someTaskFailed |= failed;
    if (!markedOutOfMemory && (first || failed)) {
      notified();
      markOutOfMemoryIf(true);
    }
  }

  private void markOutOfMemoryIf(boolean killCounts) {
    if (killCounts && kills.kills() > 0 && !markedOutOfMemory) {
      markedOutOfMemory = true;
      audience.host().markOutOfMemory();
    }
  }

  /** Takes the last look and prints the report, while output still reaches the user. */
  synchronized StepRecord finish() {
    look();
    closed = true;
    kills.summarize(Instant.MAX);
    processLimit.check().ifPresent(audience::warn);
    markOutOfMemoryIf(someTaskFailed || kills.failsStep());
    StepRecord record = usage.summarize(kills.kills());
    if (step.plan().report() && !step.tasks().isEmpty()) {
      audience.report(report(record));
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

package org.stepfence.proctrack.supervise;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.stepfence.proctrack.cgroup.Cgroups;
import org.stepfence.proctrack.job.JobRelay;
import org.stepfence.proctrack.job.Topic;
import org.stepfence.proctrack.kernel.ProcessStatus;
import org.stepfence.proctrack.plan.Limit;
import org.stepfence.proctrack.report.Demand;
import org.stepfence.proctrack.report.LimitRecord;
import org.stepfence.proctrack.report.Outcome;
import org.stepfence.proctrack.report.StepRecord;
import org.stepfence.proctrack.report.UseRecord;
import org.stepfence.proctrack.state.Branch;
import org.stepfence.proctrack.state.Locks;
import org.stepfence.proctrack.step.FencedStep;
import org.stepfence.proctrack.step.Fencer;
import org.stepfence.proctrack.step.Machine;
import org.stepfence.proctrack.step.SharedLimits;

/** A step's periodic work: samples, notices, and limits to put back; and at its end, the record. */
final class StepUpkeep {
  private static final Duration SHORTEST_PAUSE = Duration.ofSeconds(1);
  static final Duration LONGEST_PAUSE = Duration.ofSeconds(8);

  private final Machine machine;
  private final FencedStep step;

  private final JobRelay relay;
  private final Usage usage;

  private final ProcessLimitNotice processLimit;
  private Duration pause = SHORTEST_PAUSE;

  StepUpkeep(Machine machine, FencedStep step, JobRelay relay) {
    this.machine = machine;
    this.step = step;

    this.relay = relay;
    this.usage = new Usage(machine, step);

    this.processLimit = new ProcessLimitNotice(machine, step);
  }

  Optional<UseRecord> latestUse() {
    return usage.latest();
  }

  /** What it has been doing lately, if that is little but waiting at its own limit. */
  Optional<Demand.Thrashing> stall() {
    return usage.stall();
  }

  boolean measuresWaiting() {
    return usage.measuresWaiting();
  }

  /** The short files that each run reads. */
  List<Path> polledFiles() {
    Cgroups cgroups = machine.cgroups();
    List<Path> files = new ArrayList<>(cgroups.memory().polledFiles(step.stepCgroup()));
    files.addAll(cgroups.memory().polledFiles(step.jobCgroup()));
    files.add(cgroups.freezer().stateFile(step.layout().tracked().step()));
    files.add(step.stepCgroup().resolve("cpu.stat"));
    return files;
  }

  /**
   * Gives the time until the next run, which grows while nothing changes.
   *
   * @param checked the users, by their quotas' cgroups, whose shared limits this round has seen to
   */
  Duration run(Set<Path> checked) {
    boolean changed = usage.sample();

    processLimit.check().ifPresent(this::warn);
    thawIfEnding();
    new Fencer(machine.cgroups(), step.layout(), step.plan()).renew();
    restoreSharedLimits(checked);
    pause = nextPause(pause, changed || step.plan().report() || processLimit.waits());
    return pause;
  }

  private void warn(String line) {
    relay.tell(Topic.WARNING, line);
  }

  private void restoreSharedLimits(Set<Path> checked) {
    SharedLimits shared = new SharedLimits(machine, step.state(), step.plan());
    if (checked.add(step.memory().quota(step.key().uid())) && shared.needsRestoring()) {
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
            || ProcessStatus.of(cgroups.kernel(), cgroups.processes(tracked.step())).stream()
                .anyMatch(ProcessStatus::isBeingKilled))) {
      machine.tracker().thaw(tracked.step());
    }
  }

  StepRecord finish(
      long kills, List<LimitRecord> killLimits, boolean signalled, Optional<Limit> signalLimit) {
    processLimit.check().ifPresent(this::warn);
    usage.sampleLast();
    return usage.summarize(
        kills,
        killLimits,
        null,
        Outcome.whileRunning(
            signalled,
            signalLimit.map(LimitRecord::of).orElse(null),
            false,
            processLimit.wasNoticed()));
  }

  /** Samples come less often while nothing changes. */
  static Duration nextPause(Duration pause, boolean attentive) {
    return attentive
        ? SHORTEST_PAUSE
        : Collections.min(List.of(pause.multipliedBy(2), LONGEST_PAUSE));
  }
}

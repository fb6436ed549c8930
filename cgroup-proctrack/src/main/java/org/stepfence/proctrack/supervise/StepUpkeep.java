package org.stepfence.proctrack.supervise;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import org.stepfence.accounting.LimitRecord;
import org.stepfence.accounting.Outcome;
import org.stepfence.accounting.StepRecord;
import org.stepfence.proctrack.cgroup.Cgroups;
import org.stepfence.proctrack.cgroup.Layout.Branch;
import org.stepfence.proctrack.job.Locks;
import org.stepfence.proctrack.job.SharedLimits;
import org.stepfence.proctrack.job.Step.FencedStep;
import org.stepfence.proctrack.kernel.ProcessStatus;
import org.stepfence.proctrack.plan.Limit;
import org.stepfence.proctrack.relay.JobRelay;
import org.stepfence.proctrack.relay.Message.Topic;

/** A step's periodic work: samples, notices, and limits to put back; and at its end, the record. */
final class StepUpkeep {
  private static final Duration SHORTEST_PAUSE = Duration.ofSeconds(1);
  static final Duration LONGEST_PAUSE = Duration.ofSeconds(8);

  /**
   * One second of the loop.
   *
   * @param checked the users, by their quotas' cgroups, whose shared limits it has seen to
   */
  record Round(long number, Set<Path> checked) {}

  private final SupervisedJob job;
  private final FencedStep step;

  private final JobRelay relay;
  final Usage usage;

  private final ProcessLimitNotice processLimit;
  private Duration pause = SHORTEST_PAUSE;
  private OptionalLong jobsCpuMicros = OptionalLong.empty();

  StepUpkeep(SupervisedJob job, FencedStep step, JobRelay relay) {
    this.job = job;
    this.step = step;
    this.relay = relay;
    this.usage = new Usage(step, job);
    this.processLimit = new ProcessLimitNotice(step);
  }

  /** The short files that each run reads. */
  List<Path> polledFiles() {
    Cgroups cgroups = step.cgroups();
    List<Path> files = new ArrayList<>(cgroups.memory().polledFiles(step.stepCgroup()));

    files.add(cgroups.tracker().stateFile(step.tracked()));
    files.add(step.stepCgroup().resolve("cpu.stat"));
    return files;
  }

  /** Gives the time until the next run, which grows while nothing changes. */
  Duration run(Round round) {
    restoreSharedLimits(round.checked());
    OptionalLong before = jobsCpuMicros;
    jobsCpuMicros = job.cpuMicros(round.number());
    if (pause.equals(LONGEST_PAUSE)
        && before.isPresent()
        && before.equals(jobsCpuMicros)
        && usage.stall().isEmpty()) {
      return pause;
    }
    boolean changed = usage.sample(round.number());
    processLimit.check().ifPresent(this::warn);
    thawIfEnding();
    step.fencer().renew(job.isDueForRenewal(round.number()));
    pause = nextPause(pause, changed || step.plan().report() || processLimit.waits());
    return pause;
  }

  private void warn(String line) {
    relay.tell(Topic.WARNING, line);
  }

  private void restoreSharedLimits(Set<Path> checked) {
    SharedLimits shared =
        new SharedLimits(step.job().store(), step.cgroups(), step.state(), step.plan());
    if (checked.add(step.memory().quota(step.key().uid())) && shared.needsRestoring()) {
      try (Locks.Held held = step.job().store().locks().tree()) {
        shared.restore();
      }
    }
  }

  // Slurm would wait for ever, and drain the node: on v1 a frozen process ignores even SIGKILL, and
  // a task's epilog freezes as it joins the step.
  private void thawIfEnding() {
    Cgroups cgroups = step.cgroups();
    Branch tracked = step.layout().tracked();
    if ((!cgroups.isV2() || tracked.own())
        && cgroups.tracker().isFrozen(tracked.step())
        && (!cgroups.processes(tracked.taskEpilogs()).isEmpty()
            || cgroups.proc().statuses(cgroups.processes(tracked.step())).stream()
                .anyMatch(ProcessStatus::isBeingKilled))) {
      cgroups.tracker().thaw(tracked.step());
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
            signalLimit.map(Limit::recorded).orElse(null),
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

package org.stepfence.proctrack.supervise;

import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.stepfence.accounting.KillRecord;
import org.stepfence.accounting.KillRecord.ProcessRecord;
import org.stepfence.accounting.LimitRecord;
import org.stepfence.accounting.SharingRecord;
import org.stepfence.accounting.UseRecord;
import org.stepfence.api.LimitKind;
import org.stepfence.api.Size;
import org.stepfence.proctrack.cgroup.Cgroups;
import org.stepfence.proctrack.cgroup.Controller;
import org.stepfence.proctrack.cgroup.Layout.Branch;
import org.stepfence.proctrack.cgroup.MemoryUse;
import org.stepfence.proctrack.config.Setting.OomPolicy;
import org.stepfence.proctrack.job.Job;
import org.stepfence.proctrack.job.Step.FencedStep;
import org.stepfence.proctrack.job.StepKey;
import org.stepfence.proctrack.job.StepState;
import org.stepfence.proctrack.leftovers.Leftovers;
import org.stepfence.proctrack.plan.Limit;

/**
 * Works out which limit a kill was due to, and what memory held. What it cannot show, it leaves
 * unknown.
 */
final class KillExplainer {
  private record Level(Path cgroup, LimitKind kind, Optional<Limit> planned) {}

  /** What is known of one kill, as in a {@link KillRecord}. */
  private static final class Findings {
    @Nullable Long pid;
    @Nullable String process;
    List<ProcessRecord> largest = List.of();
    @Nullable LimitRecord limit;
    @Nullable Long peak;
    @Nullable UseRecord use;
    Map<String, Long> otherSteps = Map.of();
    @Nullable SharingRecord sharing;
  }

  private final Leftovers leftovers;
  private final Cgroups cgroups;
  private final FencedStep step;
  private final LargestProcesses largest;
  private final Map<Path, Long> hitsSeen = new HashMap<>();

  KillExplainer(Leftovers leftovers, FencedStep step) {
    this.leftovers = leftovers;
    this.cgroups = step.cgroups();
    this.step = step;
    this.largest = new LargestProcesses(step, new ProcessSizes(cgroups.proc()));
    // Unlike the step's own, these cgroups have a past.
    for (Level level : sharedLevels()) {
      hitsSeen.put(level.cgroup(), cgroups.memory().limitHits(level.cgroup()));
    }
  }

  private List<Level> sharedLevels() {
    Branch memory = step.memory();
    List<Level> levels = new ArrayList<>();
    levels.add(new Level(memory.job(), LimitKind.JOB, step.plan().job()));
    memory
        .user()
        .ifPresent(user -> levels.add(new Level(user, LimitKind.USER_QUOTA, step.plan().user())));
    levels.add(new Level(memory.root(), LimitKind.NODE_CAP, step.plan().node()));
    return levels;
  }

  private List<Level> levels(Path leaf) {
    List<Level> levels = new ArrayList<>();
    if (!leaf.equals(step.memory().step())) {
      levels.add(
          new Level(
              leaf,
              LimitKind.TASK,
              step.taskIn(leaf).flatMap(task -> step.plan().tasks().get(task.localId()))));
    }
    levels.add(new Level(step.memory().step(), LimitKind.STEP, step.plan().step()));
    levels.addAll(sharedLevels());
    return levels;
  }

  /** A record for each process that was killed, the first first. */
  List<KillRecord> explain(Kill kill, Optional<UseRecord> sample, OomPolicy ended) {
    if (kill instanceof Kill.ByKernel counted) {
      return explain(counted.cgroup(), counted.count(), counted.reports(), sample, ended);
    }
    Kill.ByService chosen = (Kill.ByService) kill;
    Findings found = new Findings();
    found.pid = chosen.pid();
    found.process = chosen.process();
    found.largest = largest.with(new ProcessRecord(chosen.pid(), chosen.process(), chosen.bytes()));
    found.limit = chosen.limit();
    found.peak = chosen.held();
    found.use = chosen.use();
    found.sharing = chosen.sharing();
    return List.of(record(chosen.cgroup(), found, ended));
  }

  private List<KillRecord> explain(
      Path leaf, long count, List<OomReport> reports, Optional<UseRecord> sample, OomPolicy ended) {
    Optional<Level> counted = levelByCounts(leaf);
    List<KillRecord> records = new ArrayList<>();
    for (OomReport report :
        reports.subList((int) Math.max(0, reports.size() - count), reports.size())) {
      Optional<Path> hit =
          report.limitCgroup().map(name -> cgroups.folderOf(Controller.MEMORY, name));
      Optional<Level> level =
          levels(leaf).stream()
              .filter(candidate -> hit.equals(Optional.of(candidate.cgroup())))
              .findFirst();
      Optional<LimitRecord> limit =
          hit.isEmpty()
              ? Optional.of(physicalLimit(report))
              : level.flatMap(this::limit).map(Limit::recorded);
      long hugePages = sample.map(UseRecord::hugePageBytes).orElse(0L);
      long victim = report.victim().map(ProcessRecord::bytes).orElse(0L);
      // A sample from after the kill, or from before the growth, would mislead.
      Optional<UseRecord> use =
          report
              .use()
              .map(held -> held.recorded(hugePages, false))
              .or(() -> sample.filter(seen -> seen.inUse() + seen.cacheBytes() >= victim / 2));
      records.add(record(leaf, Optional.of(report), limit, level.map(Level::cgroup), use, ended));
    }
    if (records.size() < count) {
      KillRecord unlogged =
          record(
              leaf,
              Optional.empty(),
              counted.flatMap(this::limit).map(Limit::recorded),
              counted.map(Level::cgroup),
              sample,
              ended);
      records.addAll(Collections.nCopies((int) (count - records.size()), unlogged));
    }
    return records;
  }

  private LimitRecord physicalLimit(OomReport report) {
    return report
        .fullNumaNodes()
        .map(nodes -> LimitRecord.ofNumaNodes(nodes, cgroups.proc().ramOf(nodes)))
        .orElse(LimitRecord.of(LimitKind.MACHINE, cgroups.proc().ram(), "all its RAM"));
  }

  /** The level whose limit was hit since the last kill, if the counts point to just one limit. */
  private Optional<Level> levelByCounts(Path leaf) {
    List<Level> hit = new ArrayList<>();
    for (Level level : levels(leaf)) {
      long hits = cgroups.memory().limitHits(level.cgroup());
      if (hits > hitsSeen.getOrDefault(level.cgroup(), 0L)) {
        hit.add(level);
      }
      hitsSeen.put(level.cgroup(), hits);
    }
    return hit.stream().map(this::limit).distinct().count() == 1
        ? Optional.of(hit.get(0))
        : Optional.empty();
  }

  private Optional<Limit> limit(Level level) {
    Optional<Size> actual = cgroups.memory().limit(level.cgroup());
    if (level.planned().isPresent() && actual.equals(level.planned().map(Limit::size))) {
      return level.planned();
    }
    // A later job changed a shared limit, Slurm lowered the job's, or an admin wrote one by hand.
    return actual.map(size -> new Limit(size, level.kind(), "as it stands now")).or(level::planned);
  }

  private KillRecord record(
      Path leaf,
      Optional<OomReport> report,
      Optional<LimitRecord> limit,
      Optional<Path> hit,
      Optional<UseRecord> use,
      OomPolicy ended) {
    // A cgroup that jobs share may have had its peak long ago, under a higher limit.
    Optional<Size> peak =
        hit.isPresent() && !hit.get().startsWith(step.jobCgroup())
            ? cgroups.memory().limit(hit.get())
            : cgroups.memory().peak(hit.orElse(step.memory().step()));
    Optional<SharingRecord> sharing = hit.flatMap(cgroup -> sharing(cgroup, report));
    Findings found = new Findings();
    if (report.isPresent()) {
      Optional<Long> held =
          sharing
              .map(SharingRecord::jobBytes)
              .or(() -> report.get().use().map(MemoryUse::held))
              .or(() -> peak.map(Size::bytes));
      found.pid = report.get().pid();
      found.process = report.get().process();
      found.largest = largest.at(report.get(), hit, held);
    }
    found.limit = limit.orElse(null);
    found.peak = peak.map(Size::bytes).orElse(null);
    found.use = use.orElse(null);
    found.otherSteps = hit.equals(Optional.of(step.jobCgroup())) ? otherSteps() : Map.of();
    found.sharing = sharing.orElse(null);
    return record(leaf, found, ended);
  }

  /** Who holds the memory under the limit of this cgroup, if jobs share it. */
  private Optional<SharingRecord> sharing(Path hit, Optional<OomReport> report) {
    if (hit.startsWith(step.jobCgroup())) {
      return Optional.empty();
    }
    return SharedLimit.allIn(step.job().store()).stream()
        .filter(shared -> shared.cgroup().equals(hit))
        .findFirst()
        .map(
            shared ->
                Holdings.read(cgroups, shared)
                    .sharing(step.job(), report, cgroups.memory().peak(step.memory().job())));
  }

  private KillRecord record(Path leaf, Findings found, OomPolicy ended) {
    StepKey key = step.key();
    return new KillRecord(
        Instant.now().toString(),
        key.node(),
        key.jobId(),
        step.outline().specialJobName(),
        key.stepId().toString(),
        key.uid(),
        step.taskIn(leaf)
            .filter(task -> !step.shape().isLauncherDaemon())
            .map(step.ranks()::of)
            .orElse(null),
        found.pid,
        found.process,
        found.limit,
        found.peak,
        found.use,
        found.otherSteps,
        found.sharing,
        ended.toString(),
        step.outline().jobInfo(),
        found.largest.isEmpty() ? null : found.largest,
        (found.use == null || !found.use.isMuchShared())
            ? null
            : leftovers.isInFiles(key.uid(), found.use.sharedBytes()),
        givingWay(found.limit, found.sharing).map(any -> true).orElse(null));
  }

  Optional<GivingWay> givingWay(@Nullable LimitRecord limit, @Nullable SharingRecord sharing) {
    boolean hadLoan = step.job().has(Job.Mark.BORROWS) || step.job().has(Job.Mark.KILLED_ON_LOAN);
    return GivingWay.of(step.key().jobId(), step.plan(), hadLoan, limit, sharing);
  }

  /** Has {@code stepfence check} fail, if what ended jobs left was the cause of this kill. */
  void blameLeftovers(KillRecord kill) {
    LimitRecord limit = kill.limit();
    if (limit != null
        && givingWay(limit, kill.sharing()).filter(GivingWay::toLeftovers).isPresent()) {
      boolean isQuota = limit.limitKind().equals(Optional.of(LimitKind.USER_QUOTA));
      leftovers.blame(kill.node(), uid -> !isQuota || uid == kill.uid());
    }
  }

  private Map<String, Long> otherSteps() {
    Map<String, Long> held = new LinkedHashMap<>();
    for (StepState other : step.job().steps()) {
      Path cgroup = other.memory().step();
      if (!cgroup.equals(step.memory().step())) {
        cgroups
            .memory()
            .use(cgroup)
            .ifPresent(use -> held.put(other.key().stepId().toString(), use.held()));
      }
    }
    return held;
  }
}

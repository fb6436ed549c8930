package org.stepfence.proctrack.supervise;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.stepfence.proctrack.cgroup.Cgroups;
import org.stepfence.proctrack.cgroup.Controller;
import org.stepfence.proctrack.job.Step.FencedStep;
import org.stepfence.proctrack.kernel.Threads;

/** Detects a step's kills: the kernel's counts and the service's notes, less what has been told. */
final class OomKills {
  // The step's state counts told kills by cgroup, and those of the service under this name.
  private static final Path BY_SERVICE = Path.of("service");
  // The log and the counts never agree in a storm, or if another JVM has told some logged kills.
  private static final Duration LONGEST_WAIT = Duration.ofMillis(100);

  private final Cgroups cgroups;
  private final OomLog log;
  private final FencedStep step;
  private final Path cgroup;
  private final Map<Path, Long> told;

  OomKills(OomLog log, FencedStep step) {
    this.cgroups = step.cgroups();
    this.log = log;
    this.step = step;
    this.cgroup = step.stepCgroup();
    this.told = new HashMap<>(step.state().toldKills());
  }

  /** Whether one cheap read shows that the kernel has counted no more; only v2 has such a count. */
  boolean isQuiet() {
    return cgroups.isV2()
        && cgroups.memory().oomKills(cgroup) <= total() - told.getOrDefault(BY_SERVICE, 0L);
  }

  /** The kernel's kills that have not been told, by cgroup. */
  Map<Path, Long> counted() {
    Map<Path, Long> untold = new LinkedHashMap<>();
    for (Path leaf : cgroups.memory().leaves(cgroup)) {
      long fresh = cgroups.memory().oomKills(leaf) - told.getOrDefault(leaf, 0L);
      if (fresh > 0) {
        untold.put(leaf, fresh);
      }
    }
    return untold;
  }

  /** Takes the kills that were just {@link #counted} and any since, each with what the log says. */
  List<Kill> takeCounted(Map<Path, Long> counted) {
    List<OomReport> reports = new ArrayList<>();
    Map<Path, Long> untold = new LinkedHashMap<>(counted);
    Threads.until(LONGEST_WAIT, () -> readInAgreement(reports, untold));
    List<Kill> kills = new ArrayList<>();
    untold.forEach(
        (leaf, count) -> {
          told.merge(leaf, count, Long::sum);
          kills.add(new Kill.ByKernel(leaf, count, in(leaf, reports)));
        });
    if (kills.isEmpty() || !cgroups.memory().killsTogether(cgroup)) {
      return kills;
    }
    // The kernel has killed in every task, and only its log says where it began.
    Path first =
        !reports.isEmpty()
            ? folderOf(reports.get(0).victimCgroup())
            : step.tasks().size() == 1 ? kills.get(0).cgroup() : cgroup;
    return List.of(new Kill.ByKernel(first, 1, in(first, reports)));
  }

  /**
   * Reads the log, counts again, and says whether both are of the same kills. The kernel logs a
   * kill before it counts it, and may kill again between our reads.
   */
  private boolean readInAgreement(List<OomReport> reports, Map<Path, Long> untold) {
    Map<Path, Long> before = Map.copyOf(untold);
    reports.addAll(log.claim(victim -> folderOf(victim).startsWith(cgroup)));
    untold.clear();
    untold.putAll(counted());
    return untold.equals(before)
        && reports.size() <= untold.values().stream().mapToLong(Long::longValue).sum();
  }

  private List<OomReport> in(Path leaf, List<OomReport> reports) {
    return reports.stream().filter(report -> folderOf(report.victimCgroup()).equals(leaf)).toList();
  }

  private Path folderOf(String name) {
    return cgroups.folderOf(Controller.MEMORY, name);
  }

  List<Kill.ByService> noted() {
    return Kill.ByService.saved(step.job(), step.key().stepId());
  }

  void markTold(Kill.ByService kill) {
    told.merge(BY_SERVICE, 1L, Long::sum);
    kill.delete(step.job(), step.key().stepId());
  }

  /** Keeps what has been told, for the JVM that may take the step over. */
  void save() {
    step.job()
        .change(step.key().stepId(), saved -> step.rankedState().with(saved.askedBytes(), told));
  }

  long total() {
    return told.values().stream().mapToLong(Long::longValue).sum();
  }
}

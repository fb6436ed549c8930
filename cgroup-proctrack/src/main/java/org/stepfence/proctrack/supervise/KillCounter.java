package org.stepfence.proctrack.supervise;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.stepfence.proctrack.cgroup.Cgroups;

/** The kernel's counts of a step's kills, against what the user has been told. */
final class KillCounter {
  private final Cgroups cgroups;
  private final Path step;
  private final Map<Path, Long> told;

  KillCounter(Cgroups cgroups, Path step, Map<Path, Long> told) {
    this.cgroups = cgroups;
    this.step = step;
    this.told = new HashMap<>(told);
  }

  /**
   * The cgroups that can hold the step's processes. On v2 the step's own count includes its tasks'.
   */
  List<Path> leaves() {
    List<Path> leaves = new ArrayList<>(cgroups.children(step));
    Collections.sort(leaves);
    if (!cgroups.isV2() || leaves.isEmpty()) {
      leaves.add(step);
    }
    return leaves;
  }

  /** Whether one cheap read shows that there is nothing new; only v2 has such a count. */
  boolean isQuiet() {
    return cgroups.isV2() && cgroups.memory().oomKills(step) <= total();
  }

  /** The kills not yet told, by cgroup. */
  Map<Path, Long> untold() {
    Map<Path, Long> untold = new LinkedHashMap<>();
    for (Path leaf : leaves()) {
      long fresh = cgroups.memory().oomKills(leaf) - told.getOrDefault(leaf, 0L);
      if (fresh > 0) {
        untold.put(leaf, fresh);
      }
    }
    return untold;
  }

  void markTold(Map<Path, Long> kills) {
    kills.forEach((leaf, count) -> told.merge(leaf, count, Long::sum));
  }

  Map<Path, Long> told() {
    return told;
  }

  private long total() {
    long total = 0;
    for (long count : told.values()) {
      total += count;
    }
    return total;
  }
}

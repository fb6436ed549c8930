package org.stepfence.accounting;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.stepfence.api.Size;
import org.stepfence.api.StepId;
import org.stepfence.spi.Text;

/**
 * A step's line in its job's summary, from the node where it fared worst.
 *
 * @param own the memory option that its srun gave
 */
record StepUse(
    String step,
    String node,
    @Nullable String command,
    @Nullable MemoryRequest own,
    @Nullable LimitRecord limit,
    long kills,
    int cpus,
    Demand demand) {
  private static final int MOST_KEPT = 6;
  private static final int MOST_IN_ONE_TROUBLE = 2;

  /** The steps that matter most, each once: those in trouble, and then the largest. */
  static List<StepUse> merge(List<StepUse> some, List<StepUse> others) {
    List<StepUse> all = new ArrayList<>(some);
    all.addAll(others);
    all.sort(
        Comparator.comparingInt(StepUse::trouble)
            .thenComparingLong(step -> step.demand.needBytes())
            .reversed());
    List<StepUse> kept = new ArrayList<>();
    int[] ofItsTrouble = new int[4];
    Set<String> seen = new HashSet<>();
    for (StepUse step : all) {
      // Many kills must not hide that another step thrashed.
      if (kept.size() < MOST_KEPT
          && seen.add(step.step)
          && (step.trouble() == 0 || ofItsTrouble[step.trouble()]++ < MOST_IN_ONE_TROUBLE)) {
        kept.add(step);
      }
    }
    return kept;
  }

  int trouble() {
    return kills > 0
        ? 3
        : demand.thrashing() != null ? 2 : demand.competingThreads() != null ? 1 : 0;
  }

  boolean isSrun() {
    return StepId.parse(step).orElse(null) instanceof StepId.Numbered;
  }

  String text() {
    return (command == null ? "" : Text.quoted(command) + " ")
        + (kills > 0 ? "ran out of memory at" : "needed about")
        + " "
        + new Size(demand.needBytes())
        + (own == null ? "" : " of its " + own);
  }
}

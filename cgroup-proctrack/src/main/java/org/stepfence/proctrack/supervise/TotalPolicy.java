package org.stepfence.proctrack.supervise;

import java.util.Collection;
import java.util.Comparator;
import java.util.OptionalLong;
import org.stepfence.proctrack.relay.Message.Holding;

/** Whether a job has passed {@code JobMemoryCapTotal}, as one of its nodes sees it. Pure. */
final class TotalPolicy {
  private TotalPolicy() {}

  /** Whether the first node rather than the second is to have the kill. */
  static boolean isFurther(Holding first, Holding second) {
    return Comparator.comparingLong(Holding::excess)
            .thenComparing(Holding::node)
            .thenComparingLong(Holding::job)
            .compare(first, second)
        > 0;
  }

  /**
   * The sum that has passed the cap, if this node is to have the kill.
   *
   * @param countsSilence whether the nodes that have not answered count with all of their parts
   */
  static OptionalLong passed(
      long cap, Holding own, Collection<Holding> others, boolean countsSilence) {
    long sum = own.bytes() + others.stream().mapToLong(Holding::bytes).sum();
    long silent = cap - own.part() - others.stream().mapToLong(Holding::part).sum();
    return sum + (countsSilence ? Math.max(0, silent) : 0) > cap
            && others.stream().allMatch(other -> isFurther(own, other))
        ? OptionalLong.of(sum)
        : OptionalLong.empty();
  }
}

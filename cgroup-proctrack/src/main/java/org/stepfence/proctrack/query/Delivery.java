package org.stepfence.proctrack.query;

import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.stepfence.spi.Text;

/** What a signal reached. */
public record Delivery(String signal, long job, List<Step> steps) {
  /**
   * One step on one node.
   *
   * @param frozen whether its processes wait for a thaw
   */
  public record Step(
      String node, long job, String id, Set<Long> pids, boolean frozen, @Nullable String error) {}

  public List<String> lines() {
    return steps.stream()
        .filter(step -> step.error() == null)
        .map(
            step ->
                where(step)
                    + "sent "
                    + signal
                    + " to "
                    + Text.count(step.pids().size(), "process")
                    + (step.frozen() ? "; the step is frozen until it gets CONT" : ""))
        .toList();
  }

  public List<String> errors() {
    return steps.stream()
        .filter(step -> step.error() != null)
        .map(step -> where(step) + step.error())
        .toList();
  }

  private static String where(Step step) {
    return step.node() + ": step " + step.job() + "." + step.id() + ": ";
  }
}

package org.stepfence.bridge.dispatch;

import java.util.List;
import org.stepfence.api.Task;
import org.stepfence.spi.Text;

/**
 * How a hook ended. A failed one has no actions.
 *
 * @param message printable; empty unless it failed
 * @param actions for the process that called
 * @param tasks for the forked tasks
 */
public record Outcome(
    Verdict verdict, String message, List<Action> actions, List<TaskActions> tasks) {
  static final Outcome NOTHING = of(List.of());

  /** Whose fault a failure is. In the order of the protocol's numbers. */
  public enum Verdict {
    OK,
    JOB_FAULT,
    NODE_FAULT
  }

  /** What one task does in task_init_privileged, and what in task_init. */
  public record TaskActions(Task task, List<Action> privileged, List<Action> asUser) {}

  static Outcome of(List<Action> actions) {
    return new Outcome(Verdict.OK, "", actions, List.of());
  }

  /** Fails the job alone; the message may have several lines. */
  public static Outcome jobFault(String message) {
    return new Outcome(Verdict.JOB_FAULT, Lines.printable(message), List.of(), List.of());
  }

  /** Fails the hook, with one line. */
  public static Outcome nodeFault(String message) {
    return new Outcome(Verdict.NODE_FAULT, Text.printable(message), List.of(), List.of());
  }
}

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
public record Reply(
    Verdict verdict, String message, List<Action> actions, List<TaskActions> tasks) {
  static final Reply NOTHING = of(List.of());

  /** Whose fault a failure is. In the order of the protocol's numbers. */
  public enum Verdict {
    OK,
    JOB_FAULT,
    NODE_FAULT
  }

  /** What one task does in task_init_privileged, and what in task_init. */
  public record TaskActions(Task task, List<Action> privileged, List<Action> asUser) {}

  static Reply of(List<Action> actions) {
    return new Reply(Verdict.OK, "", actions, List.of());
  }

  /** Fails the job alone; the message may have several lines. */
  public static Reply jobFault(String message) {
    return new Reply(Verdict.JOB_FAULT, Text.printableLines(message), List.of(), List.of());
  }

  /** Fails the hook, with one line. */
  public static Reply nodeFault(String message) {
    return new Reply(Verdict.NODE_FAULT, Text.printable(message), List.of(), List.of());
  }
}

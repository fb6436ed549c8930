package org.stepfence.bridge.dispatch;

import java.util.ArrayList;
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
  private static final int LONGEST_TOLD = 1000;

  /** Whose fault a failure is. In the order of the protocol's numbers. */
  public enum Verdict {
    OK,
    JOB_FAULT,
    NODE_FAULT
  }

  /** What one task does in task_init_privileged, and what in task_init. */
  public record TaskActions(Task task, List<Action> privileged, List<Action> asUser) {
    /** Slurm changes the folder and may bind the task between the two hooks, so those wait. */
    static TaskActions of(Task task, List<Action> askedAsRoot, List<Action> askedAsUser) {
      List<Action> privileged = new ArrayList<>();
      List<Action> asUser = new ArrayList<>();
      for (Action action : askedAsRoot) {
        boolean waits = action instanceof Action.Directory || action instanceof Action.Affinity;
        (waits ? asUser : privileged).add(action);
      }
      asUser.addAll(askedAsUser);
      return new TaskActions(task, privileged, asUser);
    }
  }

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

  /** The same failure, after lines that the user has yet to see. They leave room for it. */
  Reply after(List<String> told) {
    String earlier = String.join("\n", told);
    return told.isEmpty()
        ? this
        : jobFault(earlier.substring(0, Math.min(earlier.length(), LONGEST_TOLD)) + "\n" + message);
  }
}

package org.stepfence.cli.check;

import org.stepfence.cli.slurm.Plugstack;
import org.stepfence.cli.slurm.SlurmConf;

/** Our line of plugstack.conf, and the shim's own arguments on it. */
final class PlugstackCheck {
  private static final int DEFAULT_DEADLINE = 45;
  private static final int LONGEST_DEADLINE = 3600;
  private static final int DEFAULT_UNKILLABLE_TIMEOUT = 60;

  private PlugstackCheck() {}

  static void run(Findings found, Plugstack stack, SlurmConf slurm) {
    stack.misread().forEach(found::error);
    if (stack.entries().isEmpty()) {
      if (stack.misread().isEmpty()) {
        found.error(
            stack.file()
                + " does not load stepfence, so no job is fenced; add the line 'required "
                + Plugstack.SHIM
                + "', or with optional for a trial, and restart slurmd");
      }
      return;
    }
    String origin = stack.entries().get(0).origin();
    if (stack.entries().get(0).required()) {
      found.ok(origin + ": required");
    } else {
      found.note(
          origin
              + ": optional, so jobs run without limits whenever the plugin cannot start; write required to fail them");
    }
    for (Plugstack.Entry again : stack.entries().subList(1, stack.entries().size())) {
      found.error(
          again.origin() + ": stepfence is already loaded at " + origin + "; keep one line");
    }
    String host = stack.argument("host").orElse("auto");
    if (!host.matches("(?i)auto|embedded|service")) {
      found.error(origin + ": host=" + host + " is unknown; write auto, embedded or service");
    }
    String text = stack.argument("deadline").orElse(Integer.toString(DEFAULT_DEADLINE));
    int seconds = text.matches("\\+?[0-9]{1,9}") ? Integer.parseInt(text) : 0;
    int unkillable = slurm.number("UnkillableStepTimeout", DEFAULT_UNKILLABLE_TIMEOUT);
    if (seconds < 1 || seconds > LONGEST_DEADLINE) {
      found.error(
          origin
              + ": deadline="
              + text
              + " is no time; write seconds from 1 to "
              + LONGEST_DEADLINE);
    } else if (seconds >= unkillable) {
      found.warning(
          origin
              + ": deadline="
              + seconds
              + " is not below UnkillableStepTimeout="
              + unkillable
              + ", so a hung JVM could drain the node; lower the first, or raise the second");
    }
  }
}

package org.stepfence.cli.check;

import static org.stepfence.cli.check.Finding.Topic.PLUGSTACK;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.stepfence.cli.slurm.Plugstack;
import org.stepfence.cli.slurm.SlurmConf;

/** Our line of plugstack.conf, and the shim's own arguments on it. */
final class PlugstackCheck {
  private static final int DEFAULT_DEADLINE = 45;
  private static final int LONGEST_DEADLINE = 3600;
  private static final int DEFAULT_UNKILLABLE_TIMEOUT = 60;

  private PlugstackCheck() {}

  static List<Finding> of(Plugstack stack, SlurmConf slurm) {
    List<Finding> findings = new ArrayList<>();
    stack.misread().forEach(mistake -> findings.add(PLUGSTACK.error(mistake)));
    if (stack.entry().isEmpty()) {
      return findings.isEmpty()
          ? List.of(
              PLUGSTACK.error(
                  stack.file()
                      + " does not load stepfence, so no job is fenced; add the line 'required "
                      + Plugstack.SHIM
                      + "', and restart slurmd"))
          : findings;
    }
    Plugstack.Entry entry = stack.entry().get();
    findings.add(
        entry.required()
            ? PLUGSTACK.ok(entry.origin() + ": required")
            : PLUGSTACK.note(
                entry.origin()
                    + ": optional, so jobs run without limits whenever the plugin cannot start; write required to fail them"));
    for (Plugstack.Entry again : stack.entries().subList(1, stack.entries().size())) {
      findings.add(
          PLUGSTACK.error(
              again.origin()
                  + ": stepfence is already loaded at "
                  + entry.origin()
                  + "; keep one line"));
    }
    entry
        .argument("host")
        .filter(host -> !host.matches("(?i)auto|embedded|service"))
        .ifPresent(
            host ->
                findings.add(
                    PLUGSTACK.error(
                        entry.origin()
                            + ": host="
                            + host
                            + " is unknown; write auto, embedded or service")));
    deadline(entry, slurm).ifPresent(findings::add);
    return findings;
  }

  private static Optional<Finding> deadline(Plugstack.Entry entry, SlurmConf slurm) {
    String text = entry.argument("deadline").orElse(Integer.toString(DEFAULT_DEADLINE));
    int seconds = text.matches("\\+?[0-9]{1,9}") ? Integer.parseInt(text) : 0;
    if (seconds < 1 || seconds > LONGEST_DEADLINE) {
      return Optional.of(
          PLUGSTACK.error(
              entry.origin()
                  + ": deadline="
                  + text
                  + " is no time; write seconds from 1 to "
                  + LONGEST_DEADLINE));
    }
    int unkillable = slurm.number("UnkillableStepTimeout").orElse(DEFAULT_UNKILLABLE_TIMEOUT);
    return seconds < unkillable
        ? Optional.empty()
        : Optional.of(
            PLUGSTACK.warning(
                entry.origin()
                    + ": deadline="
                    + seconds
                    + " is not below UnkillableStepTimeout="
                    + unkillable
                    + ", so a hung JVM could drain the node; lower the first, or raise the second"));
  }
}

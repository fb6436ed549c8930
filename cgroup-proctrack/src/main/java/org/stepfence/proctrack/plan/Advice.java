package org.stepfence.proctrack.plan;

import org.stepfence.api.LimitKind;
import org.stepfence.proctrack.config.Assignment;
import org.stepfence.proctrack.config.Setting;

/** What a user can do about a limit. It names {@code --mem} only where that would help. */
public final class Advice {
  private Advice() {}

  public static String toGetMore(LimitKind kind, String origin) {
    return switch (kind) {
      case TASK -> "Raise --fence-task-mem, or lift it with --fence-task-mem=none.";
      case STEP -> "Give this srun more with --mem or --mem-per-cpu.";
      case JOB -> "Ask for more with --mem or --mem-per-cpu when you submit the job.";
      case SITE_CAP ->
          "Asking Slurm for more memory will not help: use less, or ask "
              + (isPerCpu(origin) ? "for more CPUs." : "your admins where larger jobs may run.");
      case USER_QUOTA ->
          "All your jobs on this node share it: run fewer at once, or ask your admins for a larger one.";
      case NODE_CAP ->
          "All jobs on this node share it: use less, or try when the node is quieter or with --exclusive.";
      case MACHINE -> "The node itself ran out of memory: tell your admins, and try again.";
    };
  }

  private static boolean isPerCpu(String origin) {
    Setting<?> key = Assignment.keyOf(origin).orElse(null);
    return key == Setting.JOB_MEMORY_CAP_PER_CPU || key == Setting.DEFAULT_MEMORY_PER_CPU;
  }
}

package org.stepfence.bridge.host;

import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * The variables that are kept for a step's life. A user sets them, and a shim of revision 5 sends
 * all that look like these, at any length. The shim's variables.c has the same names and sizes.
 */
final class StepVariables {
  static final int LONGEST_WORD = 1024;
  static final int MOST_WHOLE_BYTES = 65536;

  /** Cut to {@link #LONGEST_WORD}. */
  static final Set<String> WORDS =
      Set.of(
          "SLURMD_NODENAME",
          "SLURM_JOB_ACCOUNT",
          "SLURM_JOB_NAME",
          "SLURM_JOB_NUM_NODES",
          "SLURM_JOB_PARTITION",
          "SLURM_MEM_PER_CPU",
          "SLURM_MEM_PER_GPU",
          "SLURM_MEM_PER_NODE",
          "SLURM_RESTART_COUNT",
          "SLURM_STEPFENCE_ELEMENT",
          "SLURM_STEPFENCE_NO_STDERR",
          "SLURM_STEPFENCE_PER_CPU",
          "SLURM_STEPFENCE_SRUN",
          "SLURM_STEPFENCE_STATUS",
          "SLURM_STEPFENCE_SUMMARY",
          "SLURM_STEP_NUM_TASKS");

  /** Kept whole or not at all, since a list that was cut would name other nodes. */
  static final Set<String> HOST_LISTS = Set.of("SLURM_JOB_NODELIST", "SLURM_STEP_NODELIST");

  /** The same, with the number of a heterogeneous job's component after each name. */
  static final List<String> OF_COMPONENTS =
      List.of(
          "SLURM_JOB_ID_HET_GROUP_", "SLURM_JOB_ID_PACK_GROUP_", "SLURM_JOB_NODELIST_PACK_GROUP_");

  /** Slurm's limit. */
  private static final int MOST_COMPONENTS = 128;

  final Map<String, String> kept = new ConcurrentHashMap<>();
  private int room = MOST_WHOLE_BYTES;

  /** As in getenv(3), the first of two equal names counts. */
  void offer(String name, String value) {
    int size = name.length() + 1 + value.length();
    if (WORDS.contains(name)) {
      kept.putIfAbsent(name, cut(value));
    } else if ((HOST_LISTS.contains(name) || isOfComponent(name)) && size <= room) {
      kept.putIfAbsent(name, value);
      room -= size;
    }
  }

  static String cut(String word) {
    return word.substring(0, Math.min(word.length(), LONGEST_WORD));
  }

  private static boolean isOfComponent(String name) {
    int digits = name.lastIndexOf('_') + 1;
    if (!OF_COMPONENTS.contains(name.substring(0, digits))) {
      return false;
    }
    try {
      int number = Integer.parseInt(name.substring(digits));
      return number >= 0 && number < MOST_COMPONENTS && name.endsWith("_" + number);
    } catch (NumberFormatException e) {
      return false;
    }
  }
}

package org.stepfence.bridge.host;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.stepfence.api.Bytes;
import org.stepfence.bridge.wire.Malformed;

/**
 * What a shim sends right after OPEN, as an ANSWER that nobody asked for. It is kept for a step's
 * life. A user sets the variables and the words, and a shim of revision 5 sends all that look like
 * these, at any length. The shim's opening.c has the same names and sizes.
 */
final class Supplement {
  private static final long OLDEST_REVISION = 5;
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

  /** Slurm allows 128 components. */
  private static final String COMPONENT = "[1-9]?[0-9]|1[01][0-9]|12[0-7]";

  /** The shim's, of the protocol. */
  long revision;

  long pid;

  /** srun, sbatch, salloc or scrontab, if one of those called. */
  String client = "";

  /** Each jar whose declaration the shim has read, with the CRC-32 of that. */
  final Map<String, Long> plugins = new HashMap<>();

  final List<String> commandStart = new ArrayList<>();

  /** A batch step's count of restarts joins them when its script ends. */
  final Map<String, String> variables = new ConcurrentHashMap<>();

  private int room = MOST_WHOLE_BYTES;

  /** Reads {@code name=value} strings, and skips those that a later revision added. */
  Supplement(List<Bytes> strings) throws Malformed {
    for (Bytes string : strings) {
      String entry = string.toString();
      int equals = entry.indexOf('=');
      String name = entry.substring(0, Math.max(0, equals));
      try {
        take(name, entry.substring(equals + 1));
      } catch (NumberFormatException e) {
        throw new Malformed(name + "= has no number");
      }
    }
    if (revision < OLDEST_REVISION) {
      throw tooOld();
    }
  }

  static Malformed tooOld() {
    return new Malformed(
        "a step's spank_stepfence.so speaks a revision of the protocol before "
            + OLDEST_REVISION
            + ", so the step keeps its limits but is not supervised; let its job end");
  }

  private void take(String name, String value) {
    switch (name) {
      case "revision" -> revision = Long.parseLong(value);
      case "pid" -> pid = Long.parseLong(value);
      case "client" -> client = value;
      case "plugin" -> {
        int space = value.indexOf(' ');
        plugins.put(
            value.substring(space + 1), Long.parseLong(value.substring(0, Math.max(0, space))));
      }
      case "word" -> commandStart.add(cut(value));
      default -> offer(name, value);
    }
  }

  /** As in getenv(3), the first of two equal names counts. */
  private void offer(String name, String value) {
    int size = name.length() + 1 + value.length();
    if (WORDS.contains(name)) {
      variables.putIfAbsent(name, cut(value));
    } else if ((HOST_LISTS.contains(name) || isOfComponent(name)) && size <= room) {
      variables.putIfAbsent(name, value);
      room -= size;
    }
  }

  private static String cut(String word) {
    return word.substring(0, Math.min(word.length(), LONGEST_WORD));
  }

  private static boolean isOfComponent(String name) {
    int digits = name.lastIndexOf('_') + 1;
    return OF_COMPONENTS.contains(name.substring(0, digits))
        && name.substring(digits).matches(COMPONENT);
  }
}

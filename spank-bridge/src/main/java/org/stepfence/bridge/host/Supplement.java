package org.stepfence.bridge.host;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.stepfence.api.Bytes;
import org.stepfence.bridge.wire.Malformed;

/**
 * What a shim of revision 2 or later sends after OPEN, as an ANSWER with the id 0.
 *
 * @param revision the shim's, of the protocol
 * @param pid of the process that called; 0 before revision 4
 * @param client the name of srun, sbatch, salloc or scrontab, if one of those called
 * @param plugins each jar whose declaration the shim has read, with the CRC-32 of that
 * @param commandStart the first words of the step's command
 * @param variables some of the step's, by name; a batch step's count of restarts joins them when
 *     its script ends
 */
record Supplement(
    long revision,
    long pid,
    String client,
    Map<String, Long> plugins,
    List<String> commandStart,
    Map<String, String> variables) {
  /** The id of its ANSWER, which no question has. */
  static final long ID = 0;

  /** Reads {@code name=value} strings, and skips those that a later revision added. */
  static Supplement of(List<Bytes> strings) throws Malformed {
    long revision = 0;
    long pid = 0;
    String client = "";
    Map<String, Long> plugins = new HashMap<>();
    List<String> words = new ArrayList<>();
    StepVariables variables = new StepVariables();
    for (Bytes string : strings) {
      String entry = string.toString();
      int equals = entry.indexOf('=');
      String name = entry.substring(0, Math.max(0, equals));
      String value = entry.substring(equals + 1);
      switch (name) {
        case "revision" -> revision = number(name, value);
        case "pid" -> pid = number(name, value);
        case "client" -> client = value;
        case "plugin" -> {
          int space = value.indexOf(' ');
          plugins.put(
              value.substring(space + 1), number(name, value.substring(0, Math.max(0, space))));
        }
        case "word" -> words.add(StepVariables.cut(value));
        default -> variables.offer(name, value);
      }
    }
    return new Supplement(revision, pid, client, plugins, words, variables.kept);
  }

  private static long number(String name, String value) throws Malformed {
    try {
      return Long.parseLong(value);
    } catch (NumberFormatException e) {
      throw new Malformed(name + "= has no number");
    }
  }
}

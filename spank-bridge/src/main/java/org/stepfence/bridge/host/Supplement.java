package org.stepfence.bridge.host;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.stepfence.api.Bytes;
import org.stepfence.bridge.wire.Decoder;
import org.stepfence.bridge.wire.Malformed;

/**
 * What a shim sends right after OPEN, as an ANSWER that nobody asked for.
 *
 * @param revision the shim's, of the protocol
 * @param pid of the process that called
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
  private static final long OLDEST_REVISION = 5;

  static Malformed tooOld() {
    return new Malformed(
        "a step's spank_stepfence.so speaks a revision of the protocol before "
            + OLDEST_REVISION
            + ", so the step keeps its limits but is not supervised; let its job end");
  }

  /** Reads what follows the type. */
  static Supplement read(Decoder in) throws Malformed {
    in.numberUpTo(0);
    in.text();
    List<Bytes> strings = in.strings();
    in.end();
    return of(strings);
  }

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
    if (revision < OLDEST_REVISION) {
      throw tooOld();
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

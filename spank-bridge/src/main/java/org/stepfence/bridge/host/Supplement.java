package org.stepfence.bridge.host;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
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
    Supplement read =
        new Supplement(
            number("revision=", strings),
            number("pid=", strings),
            text("client=", strings),
            new HashMap<>(),
            new ArrayList<>(),
            new ConcurrentHashMap<>());
    for (Bytes string : strings) {
      String entry = string.toString();
      int equals = entry.indexOf('=');
      String value = entry.substring(equals + 1);
      if (entry.startsWith("plugin=")) {
        read.addPlugin(value);
      } else if (entry.startsWith("word=")) {
        read.commandStart.add(value);
      } else if (entry.startsWith("SLURM") && equals > 0) {
        read.variables.putIfAbsent(entry.substring(0, equals), value);
      }
    }
    return read;
  }

  private static String text(String prefix, List<Bytes> strings) {
    for (Bytes string : strings) {
      if (string.toString().startsWith(prefix)) {
        return string.toString().substring(prefix.length());
      }
    }
    return "";
  }

  private static long number(String prefix, List<Bytes> strings) throws Malformed {
    try {
      return Long.parseLong("0" + text(prefix, strings));
    } catch (NumberFormatException e) {
      throw new Malformed(prefix + " has no number");
    }
  }

  private void addPlugin(String text) throws Malformed {
    int space = text.indexOf(' ');
    try {
      plugins.put(text.substring(space + 1), Long.parseLong(text, 0, Math.max(0, space), 10));
    } catch (NumberFormatException e) {
      throw new Malformed("a plugin has no checksum");
    }
  }
}

package org.stepfence.bridge.dispatch;

import java.util.StringJoiner;
import org.stepfence.spi.Text;

/** Text for a user's terminal. */
final class Lines {
  private Lines() {}

  /** Keeps the line breaks and escapes all other control characters. */
  static String printable(String text) {
    StringJoiner lines = new StringJoiner("\n");
    for (String line : text.split("\n", -1)) {
      lines.add(Text.printable(line));
    }
    return lines.toString();
  }
}

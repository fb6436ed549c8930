package org.stepfence.spi;

import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.Locale;
import java.util.stream.IntStream;

/** Keeps other people's text harmless and helps with their typos. */
public final class Text {
  private static final int LONGEST_QUOTE = 80;

  private Text() {}

  /** Escapes whatever could move a terminal's cursor, forge a log line or reorder the text. */
  public static String printable(String text) {
    StringBuilder out = new StringBuilder(text.length());
    for (int i = 0; i < text.length(); ) {
      int c = text.codePointAt(i);
      i += Character.charCount(c);
      switch (Character.getType(c)) {
        case Character.CONTROL,
            Character.FORMAT,
            Character.LINE_SEPARATOR,
            Character.PARAGRAPH_SEPARATOR -> {
          String hex = Integer.toHexString(c);
          out.append(c < 0x10 ? "\\x0" + hex : c < 0x100 ? "\\x" + hex : "\\u{" + hex + "}");
        }
        default -> out.appendCodePoint(c);
      }
    }
    return out.toString();
  }

  /** The text for an error message: printable, in quotes, and cut short if long. */
  public static String quoted(String text) {
    return "'"
        + printable(text.length() > LONGEST_QUOTE ? text.substring(0, LONGEST_QUOTE) + "..." : text)
        + "'";
  }

  /** The candidate that the fewest edits turn the word into, in any case. There must be one. */
  public static String nearest(String word, Collection<String> candidates) {
    String typed =
        word.substring(0, Math.min(word.length(), LONGEST_QUOTE)).toLowerCase(Locale.ROOT);
    return Collections.min(
        candidates, Comparator.comparingInt(c -> edits(typed, c.toLowerCase(Locale.ROOT))));
  }

  private static int edits(String from, String to) {
    int[] row = IntStream.rangeClosed(0, to.length()).toArray();
    for (int i = 1; i <= from.length(); i++) {
      int diagonal = row[0];
      row[0] = i;
      for (int j = 1; j <= to.length(); j++) {
        int replace = diagonal + (from.charAt(i - 1) == to.charAt(j - 1) ? 0 : 1);
        diagonal = row[j];
        row[j] = Math.min(replace, Math.min(row[j], row[j - 1]) + 1);
      }
    }
    return row[to.length()];
  }
}

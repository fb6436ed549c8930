package org.stepfence.spi;

import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemException;
import java.nio.file.NoSuchFileException;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.Locale;
import java.util.Optional;
import java.util.StringJoiner;

/** Keeps other people's text harmless and helps with their typos. */
public final class Text {
  private static final int LONGEST_QUOTE = 80;

  private Text() {}

  /** Escapes whatever could move a terminal's cursor, forge a log line or reorder the text. */
  public static String printable(String text) {
    if (isPlainAscii(text)) {
      return text;
    }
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

  private static boolean isPlainAscii(String text) {
    for (int i = 0; i < text.length(); i++) {
      if (text.charAt(i) < ' ' || text.charAt(i) > '~') {
        return false;
      }
    }
    return true;
  }

  /** Keeps the line breaks and escapes all other control characters. */
  public static String printableLines(String text) {
    StringJoiner lines = new StringJoiner("\n");
    for (String line : text.split("\n", -1)) {
      lines.add(printable(line));
    }
    return lines.toString();
  }

  /** As {@code 1 step} or {@code 2 processes}. */
  public static String count(long count, String noun) {
    return count + " " + noun + (count == 1 ? "" : noun.endsWith("s") ? "es" : "s");
  }

  /** The same JSON in ASCII alone, so that no terminal acts on a name in it. */
  public static String asciiJson(String json) {
    if (isPlainAscii(json)) {
      return json;
    }
    StringBuilder out = new StringBuilder(json.length());
    for (int i = 0; i < json.length(); i++) {
      char c = json.charAt(i);
      if (c < 0x7f) {
        out.append(c);
      } else {
        out.append("\\u").append(Integer.toHexString(0x10000 | c), 1, 5);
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

  /** The nearest candidate, if the word could be a slip for it: at most a third of it differs. */
  public static Optional<String> close(String word, Collection<String> candidates) {
    if (candidates.isEmpty() || word.length() > LONGEST_QUOTE) {
      return Optional.empty();
    }
    String nearest = nearest(word, candidates);
    int edits = edits(word.toLowerCase(Locale.ROOT), nearest.toLowerCase(Locale.ROOT));
    return edits <= Math.max(1, nearest.length() / 3) ? Optional.of(nearest) : Optional.empty();
  }

  /** Insertions, deletions, replacements and swaps of neighbours. */
  private static int edits(String from, String to) {
    int[][] cost = new int[from.length() + 1][to.length() + 1];
    for (int i = 0; i <= from.length(); i++) {
      for (int j = 0; j <= to.length(); j++) {
        if (i == 0 || j == 0) {
          cost[i][j] = i + j;
          continue;
        }
        int replace = cost[i - 1][j - 1] + (from.charAt(i - 1) == to.charAt(j - 1) ? 0 : 1);
        cost[i][j] = Math.min(replace, Math.min(cost[i - 1][j], cost[i][j - 1]) + 1);
        if (i > 1
            && j > 1
            && from.charAt(i - 1) == to.charAt(j - 2)
            && from.charAt(i - 2) == to.charAt(j - 1)) {
          cost[i][j] = Math.min(cost[i][j], cost[i - 2][j - 2] + 1);
        }
      }
    }
    return cost[from.length()][to.length()];
  }

  /** The operating system's words for an error, which some of Java's exceptions leave out. */
  public static String reason(IOException e) {
    if (e instanceof NoSuchFileException) {
      return "No such file or directory";
    }
    if (e instanceof AccessDeniedException) {
      return "Permission denied";
    }
    return String.valueOf(
        e instanceof FileSystemException named ? named.getReason() : e.getMessage());
  }
}

package org.stepfence.bridge.config;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import org.stepfence.spi.ConfigLine;
import org.stepfence.spi.ConfigLine.Setting;
import org.stepfence.spi.Text;

/** Reads lines of {@code Key=Value}. */
final class ConfigParser {
  private static final int MOST_PROBLEMS = 100;
  private static final Set<String> UNITS =
      Set.of("%", "K", "KB", "KIB", "M", "MB", "MIB", "G", "GB", "GIB", "T", "TB", "TIB");

  private final ConfigCursor cursor;

  private ConfigParser(ConfigCursor cursor) {
    this.cursor = cursor;
  }

  /**
   * The lines without a mistake; each other line adds a problem, and what was read of it to {@code
   * cutShort}.
   */
  static List<ConfigLine> parse(
      ConfigCursor cursor, List<String> problems, List<ConfigLine> cutShort) {
    ConfigParser parser = new ConfigParser(cursor);
    List<ConfigLine> lines = new ArrayList<>();
    for (; !cursor.isAtEnd() && problems.size() < MOST_PROBLEMS; cursor.nextLine()) {
      cursor.skipBlanks();
      if (cursor.peek() == ConfigCursor.END) {
        continue;
      }
      String origin = cursor.origin();
      List<Setting> settings = new ArrayList<>();
      try {
        parser.readInto(settings);
        lines.add(new ConfigLine(origin, List.copyOf(settings)));
      } catch (Mistake e) {
        cutShort.add(new ConfigLine(origin, settings));
        problems.add(cursor.origin() + ": " + e.getMessage());
      }
    }
    return lines;
  }

  private void readInto(List<Setting> settings) throws Mistake {
    for (; cursor.peek() != ConfigCursor.END; cursor.skipBlanks()) {
      if (cursor.peek() == ';') {
        throw new Mistake(
            "';' parts lines only in plugstack.conf; use a new line, or # to comment");
      }
      String key = word();
      cursor.skipBlanks();
      if (key.isEmpty()) {
        throw new Mistake("'=' has no key before it; write Key=Value");
      }
      if (cursor.peek() != '=') {
        throw new Mistake(
            Text.quoted(key) + " is no Key=Value; add '=', or put a value with spaces in quotes");
      }
      cursor.take();
      settings.add(new Setting(key, value(key)));
    }
  }

  private String word() {
    StringBuilder word = new StringBuilder();
    while (!cursor.isAtBreak() && cursor.peek() != '=') {
      word.append(cursor.takeRun());
    }
    return word.toString();
  }

  private String value(String key) throws Mistake {
    if (nothingFollows()) {
      throw new Mistake(Text.quoted(key) + " has no value; write one after '='");
    }
    StringBuilder value = new StringBuilder();
    while (true) {
      boolean endsInComma = piece(key, value);
      if (endsInComma && nothingFollows()) {
        throw new Mistake("the list of " + Text.quoted(key) + " ends in a comma; remove it");
      }
      cursor.skipBlanks();
      if (!endsInComma && !isAtUnit(value) && cursor.peek() != ',') {
        return value.toString();
      }
    }
  }

  /** Appends the text up to the next blank outside quotes, and says if it ends in a bare comma. */
  private boolean piece(String key, StringBuilder value) throws Mistake {
    boolean endsInComma = false;
    while (!cursor.isAtBreak()) {
      char c = cursor.peek();
      endsInComma = c == ',';
      if (isQuote(c)) {
        Optional<String> quoted = cursor.quoted();
        if (quoted.isEmpty()) {
          throw new Mistake(
              "the value of " + Text.quoted(key) + " has an open quote; close it with " + c);
        }
        value.append(quoted.get());
      } else {
        value.append(endsInComma ? String.valueOf(cursor.take()) : cursor.takeRun());
      }
    }
    return endsInComma;
  }

  /** Skips blanks, and says whether the line ends or the next setting starts. */
  private boolean nothingFollows() {
    boolean apart = cursor.skipBlanks();
    return cursor.isAtBreak() || (apart && !isQuote(cursor.peek()) && isAtKey());
  }

  private boolean isAtKey() {
    int start = cursor.position();
    String word = word();
    cursor.skipBlanks();
    boolean isKey = cursor.peek() == '=' && word.indexOf('/') < 0;
    cursor.moveTo(start);
    return isKey;
  }

  /** Whether the unit of a size such as {@code 4 GiB} comes next. */
  private boolean isAtUnit(StringBuilder value) {
    char last = value.isEmpty() ? ' ' : value.charAt(value.length() - 1);
    if (last < '0' || last > '9') {
      return false;
    }
    int start = cursor.position();
    String word = word();
    int comma = word.indexOf(',');
    cursor.skipBlanks();
    boolean isUnit =
        (comma >= 0 || cursor.peek() != '=')
            && UNITS.contains(
                (comma < 0 ? word : word.substring(0, comma)).toUpperCase(Locale.ROOT));
    cursor.moveTo(start);
    return isUnit;
  }

  private static boolean isQuote(char c) {
    return c == '"' || c == '\'';
  }

  private static final class Mistake extends Exception {
    private static final long serialVersionUID = 1;

    Mistake(String message) {
      super(message, null, false, false);
    }
  }
}

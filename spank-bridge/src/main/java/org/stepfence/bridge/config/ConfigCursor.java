package org.stepfence.bridge.config;

import java.util.Optional;

/**
 * A place in a config's text. It knows blanks, comments, continuations and line ends. The shim's
 * config_scan.c follows the same rules.
 */
final class ConfigCursor {
  /** What {@link #peek} gives at a comment and at the end of a line or of the text. */
  static final char END = '\n';

  private final String originPrefix;
  private final String text;
  // The loops over it call nothing, since a step's own JVM runs them before they are compiled.
  private final char[] chars;
  private final boolean semicolonEndsLine;
  private int at;
  private int countedTo;
  private int line = 1;

  private ConfigCursor(String originPrefix, String text, boolean semicolonEndsLine) {
    this.originPrefix = originPrefix;
    this.text = text.replace("\r\n", "\n").replace('\r', '\n').replace('\u00a0', ' ');
    this.chars = this.text.toCharArray();
    this.semicolonEndsLine = semicolonEndsLine;
    this.at = text.startsWith("\uFEFF") ? 1 : 0;
  }

  static ConfigCursor ofFile(String name, String text) {
    return new ConfigCursor(name + ":", text, false);
  }

  static ConfigCursor ofPlugstack(String rules) {
    return new ConfigCursor("plugstack.conf: rule ", rules, true);
  }

  /** The file and line. Asked only for places further and further on. */
  String origin() {
    for (; countedTo < at; countedTo++) {
      if (chars[countedTo] == '\n' || (chars[countedTo] == ';' && semicolonEndsLine)) {
        line++;
      }
    }
    return originPrefix + line;
  }

  boolean isAtEnd() {
    return at >= text.length();
  }

  int position() {
    return at;
  }

  void moveTo(int position) {
    at = position;
  }

  char peek() {
    char c = charAt(at);
    return c == '#' || endsLine(c) ? END : c;
  }

  char take() {
    return text.charAt(at++);
  }

  /** Takes one character, and those after it up to the next that may mean more than itself. */
  String takeRun() {
    int start = at++;
    while (at < chars.length
        && chars[at] > ','
        && chars[at] != ';'
        && chars[at] != '='
        && chars[at] != '\\') {
      at++;
    }
    return text.substring(start, at);
  }

  /** Whether a word cannot go on here. */
  boolean isAtBreak() {
    char c = peek();
    return c == END || c == ';' || isBlank(c) || (c == '\\' && isContinuation());
  }

  /** The text between the quote here and its partner, unless the line ends first. */
  Optional<String> quoted() {
    char quote = take();
    int start = at;
    while (charAt(at) != quote && charAt(at) != '\n') {
      at++;
    }
    return charAt(at) == quote ? Optional.of(text.substring(start, at++)) : Optional.empty();
  }

  /** Moves past blanks and continuations, and says whether there were any. */
  boolean skipBlanks() {
    int start = at;
    at = afterBlanks(at);
    while (isContinuation()) {
      // A piece of a continued line that is commented out must not cut off the pieces below it.
      do {
        at = afterBlanks(Math.min(lineEnd() + 1, text.length()));
      } while (charAt(at) == '#' && text.substring(at, lineEnd()).stripTrailing().endsWith("\\"));
    }
    return at > start;
  }

  /** Moves to the start of the next logical line. */
  void nextLine() {
    for (skipBlanks(); peek() != END; skipBlanks()) {
      at++;
    }
    at = (charAt(at) == '#' ? lineEnd() : at) + 1;
  }

  private boolean isContinuation() {
    if (charAt(at) != '\\') {
      return false;
    }
    char next = charAt(afterBlanks(at + 1));
    return next == '\n' || next == '#';
  }

  private int afterBlanks(int from) {
    int index = from;
    while (isBlank(charAt(index))) {
      index++;
    }
    return index;
  }

  private int lineEnd() {
    int end = text.indexOf('\n', at);
    return end < 0 ? text.length() : end;
  }

  private char charAt(int index) {
    return index < chars.length ? chars[index] : '\n';
  }

  private boolean endsLine(char c) {
    return c == '\n' || (c == ';' && semicolonEndsLine);
  }

  private static boolean isBlank(char c) {
    return c == ' ' || c == '\t';
  }
}

package org.stepfence.spi;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/**
 * Slurm's host lists, such as {@code node[01-16,20],gpu1}. Never expanded, so any size is cheap.
 */
public final class HostList {
  private static final int MOST_DIGITS = 18;

  private sealed interface Part {}

  private record Literal(String text) implements Part {}

  private record Numbers(List<Range> ranges) implements Part {}

  private record Range(long first, long last, int width) {
    String spell(long number) {
      String digits = Long.toString(number);
      return "0".repeat(Math.max(0, width - digits.length())) + digits;
    }

    boolean contains(String digits) {
      long number = Long.parseLong(digits);
      return number >= first
          && number <= last
          && digits.length() == Math.max(width, Long.toString(number).length());
    }
  }

  private final String text;
  private final List<List<Part>> patterns = new ArrayList<>();

  /** Throws {@link IllegalArgumentException} with the cause and the fix. */
  public HostList(String text) {
    this.text = text;
    List<Part> parts = new ArrayList<>();
    int at = 0;
    while (at <= text.length()) {
      if (at == text.length() || text.charAt(at) == ',') {
        require(!parts.isEmpty());
        patterns.add(parts);
        parts = new ArrayList<>();
        at++;
      } else if (text.charAt(at) == '[') {
        int close = text.indexOf(']', at);
        require(close > 0 && parts.size() < 16);
        parts.add(numbers(text.substring(at + 1, close)));
        at = close + 1;
      } else {
        int start = at;
        while (at < text.length() && "[],".indexOf(text.charAt(at)) < 0) {
          at++;
        }
        require(at > start);
        String literal = text.substring(start, at).strip();
        if (!literal.isEmpty()) {
          parts.add(new Literal(literal));
        }
      }
    }
  }

  private static Numbers numbers(String text) {
    List<Range> ranges = new ArrayList<>();
    for (String range : text.split(",", -1)) {
      int dash = range.indexOf('-');
      String first = (dash < 0 ? range : range.substring(0, dash)).strip();
      String last = range.substring(dash + 1).strip();
      require(isNumber(first) && isNumber(last) && Long.parseLong(first) <= Long.parseLong(last));
      ranges.add(new Range(Long.parseLong(first), Long.parseLong(last), first.length()));
    }
    return new Numbers(ranges);
  }

  /** Whether the text is digits that fit a long. */
  public static boolean isNumber(String text) {
    for (int i = 0; i < text.length(); i++) {
      if (text.charAt(i) < '0' || text.charAt(i) > '9') {
        return false;
      }
    }
    return !text.isEmpty() && text.length() <= MOST_DIGITS;
  }

  private static void require(boolean valid) {
    if (!valid) {
      throw new IllegalArgumentException("not a host list; write one such as node[01-16],gpu1");
    }
  }

  /** The first names, in order, up to this many. */
  public List<String> names(int most) {
    List<String> names = new ArrayList<>();
    for (List<Part> parts : patterns) {
      if (any("", parts, name -> names.size() == most || !names.add(name))) {
        break;
      }
    }
    return names;
  }

  /** The first name. */
  public String first() {
    return names(1).get(0);
  }

  /**
   * Whether the other list has one of this list's names. It goes through this list name by name.
   */
  public boolean overlaps(HostList other) {
    return patterns.stream().anyMatch(parts -> any("", parts, other::contains));
  }

  private static boolean any(String start, List<Part> parts, Predicate<String> matches) {
    if (parts.isEmpty()) {
      return matches.test(start);
    }
    List<Part> rest = parts.subList(1, parts.size());
    if (parts.get(0) instanceof Literal literal) {
      return any(start + literal.text(), rest, matches);
    }
    for (Range range : ((Numbers) parts.get(0)).ranges()) {
      for (long number = range.first(); number <= range.last(); number++) {
        if (any(start + range.spell(number), rest, matches)) {
          return true;
        }
      }
    }
    return false;
  }

  @Override
  public String toString() {
    return text;
  }

  public boolean contains(String host) {
    for (List<Part> parts : patterns) {
      if (matches(parts, host)) {
        return true;
      }
    }
    return false;
  }

  private static boolean matches(List<Part> parts, String host) {
    if (parts.isEmpty()) {
      return host.isEmpty();
    }
    List<Part> rest = parts.subList(1, parts.size());
    if (parts.get(0) instanceof Literal literal) {
      return host.startsWith(literal.text())
          && matches(rest, host.substring(literal.text().length()));
    }
    for (int end = 1; end <= host.length() && isNumber(host.substring(0, end)); end++) {
      for (Range range : ((Numbers) parts.get(0)).ranges()) {
        if (range.contains(host.substring(0, end)) && matches(rest, host.substring(end))) {
          return true;
        }
      }
    }
    return false;
  }
}

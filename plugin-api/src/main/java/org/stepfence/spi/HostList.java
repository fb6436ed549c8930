package org.stepfence.spi;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/**
 * Slurm's host lists, such as {@code node[01-16,20],gpu1}. Never expanded, so any size is cheap.
 */
public final class HostList {
  private static final int MOST_DIGITS = 18;

  /** Some text, and then one number of the ranges. The last part of a name has no ranges. */
  private record Part(String text, List<Range> ranges) {}

  private record Range(long first, long last, int width) {
    String spell(long number) {
      String digits = Long.toString(number);
      return "0".repeat(Math.max(0, width - digits.length())) + digits;
    }

    boolean contains(String digits) {
      long number = Long.parseLong(digits);
      return number >= first && number <= last && spell(number).equals(digits);
    }
  }

  private final String text;
  private final List<List<Part>> patterns = new ArrayList<>();

  /** Throws {@link IllegalArgumentException} with the cause and the fix. */
  public HostList(String text) {
    this.text = text;
    List<Part> parts = new ArrayList<>();
    for (int at = 0; at <= text.length(); at++) {
      int start = at;
      while (at < text.length() && "[],".indexOf(text.charAt(at)) < 0) {
        at++;
      }
      String literal = text.substring(start, at).strip();
      if (text.startsWith("[", at)) {
        int close = text.indexOf(']', at);
        require(close > 0 && parts.size() < 16);
        parts.add(new Part(literal, ranges(text.substring(at + 1, close))));
        at = close;
      } else {
        require(!text.startsWith("]", at) && !(parts.isEmpty() && literal.isEmpty()));
        parts.add(new Part(literal, List.of()));
        patterns.add(parts);
        parts = new ArrayList<>();
      }
    }
  }

  private static List<Range> ranges(String text) {
    List<Range> ranges = new ArrayList<>();
    for (String range : text.split(",", -1)) {
      int dash = range.indexOf('-');
      String first = (dash < 0 ? range : range.substring(0, dash)).strip();
      String last = range.substring(dash + 1).strip();
      require(isNumber(first) && isNumber(last) && Long.parseLong(first) <= Long.parseLong(last));
      ranges.add(new Range(Long.parseLong(first), Long.parseLong(last), first.length()));
    }
    return ranges;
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

  /**
   * Whether the other list has one of this list's names. It goes through this list name by name.
   */
  public boolean overlaps(HostList other) {
    return patterns.stream().anyMatch(parts -> any("", parts, other::contains));
  }

  private static boolean any(String start, List<Part> parts, Predicate<String> matches) {
    String name = start + parts.get(0).text();
    for (Range range : parts.get(0).ranges()) {
      for (long number = range.first(); number <= range.last(); number++) {
        if (any(name + range.spell(number), parts.subList(1, parts.size()), matches)) {
          return true;
        }
      }
    }
    return parts.size() == 1 && matches.test(name);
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
    Part part = parts.get(0);
    if (parts.size() == 1 || !host.startsWith(part.text())) {
      return host.equals(part.text());
    }
    int start = part.text().length();
    for (int end = start + 1; end <= host.length() && isNumber(host.substring(start, end)); end++) {
      for (Range range : part.ranges()) {
        if (range.contains(host.substring(start, end))
            && matches(parts.subList(1, parts.size()), host.substring(end))) {
          return true;
        }
      }
    }
    return false;
  }
}

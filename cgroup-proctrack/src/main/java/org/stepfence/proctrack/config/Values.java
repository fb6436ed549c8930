package org.stepfence.proctrack.config;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.stepfence.api.Size;
import org.stepfence.spi.Text;

/**
 * The grammar of values. Each parser throws {@link IllegalArgumentException} with cause and fix.
 */
final class Values {
  private static final Size SMALLEST_LIMIT = Size.ofMebibytes(1);
  private static final int PID_MAX_LIMIT = 4_194_304;
  private static final int MOST_PERCENT_BORROWED = 10_000;
  private static final String MOUNT = "/sys/fs/cgroup";

  private Values() {}

  static boolean isNone(String text) {
    return text.equalsIgnoreCase("none") || text.equalsIgnoreCase("unlimited");
  }

  static <T> Function<String, Optional<T>> orNone(Function<String, T> parser) {
    return text -> isNone(text) ? Optional.empty() : Optional.of(parser.apply(text));
  }

  static <E extends Enum<E>> Function<String, E> oneOf(E[] choices) {
    return text -> choice(choices, text);
  }

  static boolean yesOrNo(String text) {
    return switch (text.toLowerCase(Locale.ROOT)) {
      case "yes", "true", "on", "1" -> true;
      case "no", "false", "off", "0" -> false;
      default -> throw new IllegalArgumentException("neither yes nor no; write one of them");
    };
  }

  private static <E extends Enum<E>> E choice(E[] choices, String text) {
    List<String> words = new ArrayList<>();
    for (E choice : choices) {
      if (choice.name().equalsIgnoreCase(text)) {
        return choice;
      }
      words.add(choice.name().toLowerCase(Locale.ROOT));
    }
    throw new IllegalArgumentException(
        "not one of "
            + String.join(", ", words)
            + Text.close(text, words)
                .map(word -> "; did you mean " + word + "?")
                .orElse("; write one of them"));
  }

  static Size usableSize(String text) {
    Size size = Size.parse(text);
    if (size.compareTo(SMALLEST_LIMIT) < 0) {
      throw new IllegalArgumentException(
          "nothing can run in less than 1 MiB; for no limit, write none");
    }
    return size;
  }

  static Setting.SizeOrPercent sizeOrPercent(String text) {
    if (text.endsWith("%")) {
      double percent = percent(text);
      return ram -> new Size((long) (ram.get().bytes() * percent / 100));
    }
    Size size = usableSize(text);
    return ram -> size;
  }

  static Setting.SizeOrPercent loan(String text) {
    if (!text.endsWith("%")) {
      Size size = usableSize(text);
      return allocation -> size;
    }
    String number = text.substring(0, text.length() - 1).strip();
    double percent = number.matches("[0-9]{1,5}(\\.[0-9]{1,6})?") ? Double.parseDouble(number) : 0;
    if (percent < 1 || percent > MOST_PERCENT_BORROWED) {
      throw new IllegalArgumentException(
          "not a percentage from 1 to "
              + MOST_PERCENT_BORROWED
              + "; write one such as 100%, a size, or none");
    }
    return allocation ->
        new Size((long) Math.min(Size.LARGEST, allocation.get().bytes() * percent / 100));
  }

  static double factor(String text) {
    // Below 1, a job would die within what it asked for.
    return from1To100(text, "not a number from 1 to 100; write one such as 1.5, or none");
  }

  static Set<String> groups(String text) {
    List<String> names = Stream.of(text.split(",", -1)).map(String::strip).toList();
    if (names.contains("")) {
      throw new IllegalArgumentException(
          "a group's name is missing; write names or gids with commas between them, or none");
    }
    return isNone(text) ? Set.of() : Set.copyOf(names);
  }

  static int processCount(String text) {
    int count = text.matches("[0-9]{1,7}") ? Integer.parseInt(text) : 0;
    if (count < 1 || count > PID_MAX_LIMIT) {
      throw new IllegalArgumentException(
          "not a whole number from 1 to " + PID_MAX_LIMIT + "; for no limit, write none");
    }
    return count;
  }

  private static double from1To100(String text, String complaint) {
    double number = text.matches("[0-9]{1,3}(\\.[0-9]{1,6})?") ? Double.parseDouble(text) : 0;
    if (number < 1 || number > 100) {
      throw new IllegalArgumentException(complaint);
    }
    return number;
  }

  static double percent(String text) {
    String number = (text.endsWith("%") ? text.substring(0, text.length() - 1) : text).strip();
    // Below 1 is refused, since 0.9 could mean 90%.
    return from1To100(number, "not a percentage from 1 to 100; write one such as 90%, or none");
  }

  /** The path below the cgroup mount, without a leading slash; empty for {@code auto}. */
  static Optional<String> cgroupRoot(String text) {
    if (text.equalsIgnoreCase("auto")) {
      return Optional.empty();
    }
    String path = (text + "/").startsWith(MOUNT + "/") ? text.substring(MOUNT.length()) : text;
    List<String> names = new ArrayList<>();
    for (String name : path.split("/", -1)) {
      if (name.equals(".")
          || name.equals("..")
          || !name.replace("%n", "n").matches("[A-Za-z0-9_.@:+-]{0,200}")) {
        throw new IllegalArgumentException(
            Text.quoted(name)
                + " cannot name a cgroup; use letters, digits, _.@:+- and %n for the node");
      }
      if (!name.isEmpty()) {
        names.add(name);
      }
    }
    if (names.isEmpty()) {
      throw new IllegalArgumentException(
          "the top cgroup holds the whole machine; name one below it, such as /stepfence");
    }
    return Optional.of(String.join("/", names));
  }
}

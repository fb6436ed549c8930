package org.stepfence.proctrack.config;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Function;
import org.stepfence.api.Size;
import org.stepfence.spi.Text;

/**
 * The grammar of values. Each parser throws {@link IllegalArgumentException} with cause and fix.
 * They are no lambdas, which a step's own JVM would take 8 ms to link.
 */
final class Values {
  private static final Size SMALLEST_LIMIT = Size.ofMebibytes(1);
  private static final int PID_MAX_LIMIT = 4_194_304;
  private static final String MOUNT = "/sys/fs/cgroup";

  private Values() {}

  static boolean isNone(String text) {
    return text.equalsIgnoreCase("none") || text.equalsIgnoreCase("unlimited");
  }

  static <E extends Enum<E>> Function<String, E> oneOf(E[] choices) {
    return new Function<>() {
      @Override
      public E apply(String text) {
        return choice(choices, text);
      }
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

  record YesOrNo() implements Function<String, Boolean> {
    @Override
    public Boolean apply(String text) {
      return switch (text.toLowerCase(Locale.ROOT)) {
        case "yes", "true", "on", "1" -> true;
        case "no", "false", "off", "0" -> false;
        default -> throw new IllegalArgumentException("neither yes nor no; write one of them");
      };
    }
  }

  record SizeOrNone() implements Function<String, Optional<Size>> {
    @Override
    public Optional<Size> apply(String text) {
      return isNone(text) ? Optional.empty() : Optional.of(Size.parse(text));
    }
  }

  record LimitOrNone() implements Function<String, Optional<Size>> {
    @Override
    public Optional<Size> apply(String text) {
      return isNone(text) ? Optional.empty() : Optional.of(usableSize(text));
    }
  }

  private static Size usableSize(String text) {
    Size size = Size.parse(text);
    if (size.compareTo(SMALLEST_LIMIT) < 0) {
      throw new IllegalArgumentException(
          "nothing can run in less than 1 MiB; for no limit, write none");
    }
    return size;
  }

  record LimitOrPercent() implements Function<String, Optional<SizeOrPercent>> {
    @Override
    public Optional<SizeOrPercent> apply(String text) {
      if (isNone(text)) {
        return Optional.empty();
      }
      return Optional.of(
          text.endsWith("%")
              ? new SizeOrPercent.Percent(percent(text))
              : new SizeOrPercent.Fixed(usableSize(text)));
    }
  }

  record FactorOrNone() implements Function<String, Optional<Double>> {
    @Override
    public Optional<Double> apply(String text) {
      if (isNone(text)) {
        return Optional.empty();
      }
      // Below 1, a job would die within what it asked for.
      double factor = text.matches("[0-9]{1,3}(\\.[0-9]{1,6})?") ? Double.parseDouble(text) : 0;
      if (factor < 1 || factor > 100) {
        throw new IllegalArgumentException(
            "not a number from 1 to 100; write one such as 1.5, or none");
      }
      return Optional.of(factor);
    }
  }

  record PercentOrNone() implements Function<String, Optional<Double>> {
    @Override
    public Optional<Double> apply(String text) {
      return isNone(text) ? Optional.empty() : Optional.of(percent(text));
    }
  }

  private static double percent(String text) {
    String number = (text.endsWith("%") ? text.substring(0, text.length() - 1) : text).strip();
    // Below 1 is refused, since 0.9 could mean 90%.
    if (number.matches("[0-9]{1,3}(\\.[0-9]{1,6})?")) {
      double percent = Double.parseDouble(number);
      if (percent >= 1 && percent <= 100) {
        return percent;
      }
    }
    throw new IllegalArgumentException(
        "not a percentage from 1 to 100; write one such as 90%, or none");
  }

  record ProcessCount() implements Function<String, Optional<Integer>> {
    @Override
    public Optional<Integer> apply(String text) {
      if (isNone(text)) {
        return Optional.empty();
      }
      int count = text.matches("[0-9]{1,7}") ? Integer.parseInt(text) : 0;
      if (count < 1 || count > PID_MAX_LIMIT) {
        throw new IllegalArgumentException(
            "not a whole number from 1 to " + PID_MAX_LIMIT + "; for no limit, write none");
      }
      return Optional.of(count);
    }
  }

  record MemoryOfTasks() implements Function<String, TaskMemory> {
    @Override
    public TaskMemory apply(String text) {
      if (isNone(text)) {
        return TaskMemory.Word.NONE;
      }
      if (text.equalsIgnoreCase("share")) {
        return TaskMemory.Word.SHARE;
      }
      List<Size> sizes = new ArrayList<>();
      for (String size : text.split(",", -1)) {
        sizes.add(usableSize(size));
      }
      return new TaskMemory.ByRank(List.copyOf(sizes));
    }
  }

  /** The path below the cgroup mount, without a leading slash; empty for {@code auto}. */
  record CgroupRoot() implements Function<String, Optional<String>> {
    @Override
    public Optional<String> apply(String text) {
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
}

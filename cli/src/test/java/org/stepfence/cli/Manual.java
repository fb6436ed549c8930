package org.stepfence.cli;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.stepfence.cli.slurm.Glob;

/** Finds things in the manual, and in the checkout's other text files. */
final class Manual {
  private static final Path TOP = Path.of("..");

  private Manual() {}

  static String read(String file) {
    try {
      return Files.readString(TOP.resolve(file));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  static String readAll(String... patterns) {
    return Stream.of(patterns)
        .flatMap(pattern -> Glob.expand(TOP, pattern).stream())
        .map(file -> read(TOP.relativize(file).toString()))
        .collect(Collectors.joining("\n"));
  }

  /** The manual's code blocks and spans, one on each line. */
  static String code() {
    return String.join("\n", found("(?s)```.*?```|`[^`]+`", readAll("README.md", "docs/*.md")))
        .replace('`', '\n');
  }

  /** Each match, or its last group. */
  static Set<String> found(String regex, String text) {
    return Pattern.compile(regex)
        .matcher(text)
        .results()
        .map(match -> match.group(match.groupCount()))
        .collect(Collectors.toCollection(TreeSet::new));
  }

  /** What stands in backquotes in the first cells of the table that has this heading. */
  static String firstCells(String heading, String page) {
    String tables =
        String.join("\n", found("(?m)^\\| " + heading + " \\|.*\n((?:\\|.*\n)+)", page));
    return String.join(
        "\n", found("`([^`]+)`", String.join("\n", found("(?m)^\\| (.*?) \\|", tables))));
  }
}

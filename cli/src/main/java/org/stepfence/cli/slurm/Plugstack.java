package org.stepfence.cli.slurm;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;
import org.stepfence.spi.Text;

/**
 * The lines of plugstack.conf and the files that it includes.
 *
 * @param entries in order; Slurm loads a file only once
 * @param misread our lines that Slurm would not read as they were meant, each with the fix
 * @param others the lines that load other plugins
 */
public record Plugstack(Path file, List<Entry> entries, List<String> misread, List<Other> others) {
  public static final String SHIM = "spank_stepfence.so";

  /** Where there is no Slurm. */
  static final Plugstack NONE = new Plugstack(Path.of(""), List.of(), List.of(), List.of());

  /** Slurm reads a line into PATH_MAX bytes, and takes the rest for another line. */
  private static final int LONGEST_LINE = 4095;

  /** A line that loads the shim. */
  public record Entry(String origin, boolean required, String shim, List<String> arguments) {}

  /** Another plugin, by the name of its file. */
  public record Other(String origin, String name, boolean afterShim) {}

  static Plugstack read(Path file, TextFiles files) {
    Plugstack stack = new Plugstack(file, new ArrayList<>(), new ArrayList<>(), new ArrayList<>());
    if (!Files.notExists(file)) {
      stack.add(file, files);
    }
    return stack;
  }

  private void add(Path path, TextFiles files) {
    files.read(
        path,
        text -> {
          String[] lines = text.split("\n", -1);
          for (int i = 0; i < lines.length; i++) {
            addLine(path, i + 1, lines[i], files);
          }
        });
  }

  private void addLine(Path path, int number, String line, TextFiles files) {
    String code = line.split("#", -1)[0];
    List<String> words =
        Stream.of(code.split("[ \t]+", -1)).filter(word -> !word.isEmpty()).toList();
    if (words.size() >= 2 && words.get(0).equals("include")) {
      Glob.expand(path.resolveSibling("."), words.get(1))
          .forEach(included -> add(included.normalize(), files));
    } else if (words.stream().limit(2).anyMatch(word -> word.contains("spank_stepfence"))) {
      String origin = path + ":" + number;
      boolean required = words.get(0).equals("required");
      if (!required && !words.get(0).equals("optional")) {
        misread.add(
            origin
                + ": Slurm ignores a line that starts with "
                + Text.quoted(words.get(0))
                + "; start it with required or optional");
      } else if (words.get(1).endsWith("\r")) {
        misread.add(
            origin
                + ": Slurm takes the carriage return for part of the plugin's name; save the file with LF line ends");
      } else if (code.getBytes(UTF_8).length > LONGEST_LINE) {
        misread.add(
            origin
                + ": Slurm cuts a line at "
                + LONGEST_LINE
                + " bytes; move rules to plugin.conf");
      } else {
        entries.add(new Entry(origin, required, words.get(1), words.subList(2, words.size())));
      }
    } else if (words.size() >= 2) {
      String name = words.get(1).substring(words.get(1).lastIndexOf('/') + 1);
      others.add(new Other(path + ":" + number, name, !entries.isEmpty()));
    }
  }

  public Optional<Entry> entry() {
    return entries.stream().findFirst();
  }

  /** One of the shim's own arguments, which stand before the rules. */
  public Optional<String> argument(String key) {
    return arguments().stream()
        .takeWhile(word -> word.matches("(?is)(config|host|jvm|deadline)=.*"))
        .filter(word -> word.toLowerCase(Locale.ROOT).startsWith(key + "="))
        .map(word -> word.substring(key.length() + 1).stripTrailing())
        .reduce((earlier, later) -> later);
  }

  List<String> arguments() {
    return entry().map(Entry::arguments).orElse(List.of());
  }
}

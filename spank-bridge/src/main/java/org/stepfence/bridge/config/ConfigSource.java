package org.stepfence.bridge.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.stepfence.spi.ConfigException;
import org.stepfence.spi.ConfigLine;
import org.stepfence.spi.Text;

/**
 * Where a config comes from.
 *
 * @param file the file that the admin named, which must exist; empty for {@link #DEFAULT_FILE}
 * @param rules plugstack.conf's rules, with {@code ;} between lines
 */
public record ConfigSource(Optional<Path> file, String rules) {
  /** The file that is read, if it exists, when none is named. */
  public static final Path DEFAULT_FILE = Path.of("/etc/stepfence/plugin.conf");

  static final int LARGEST_FILE = 1 << 20;

  private static final List<String> SHIM_KEYS = List.of("config", "host", "jvm", "deadline");

  /** From all the words after the shim's path in plugstack.conf: its own, and then the rules. */
  public static ConfigSource ofPlugstack(List<String> arguments) {
    Optional<Path> file = Optional.empty();
    int first = 0;
    for (; first < arguments.size(); first++) {
      String argument = arguments.get(first);
      String key = argument.substring(0, Math.max(0, argument.indexOf('=')));
      if (!isForShim(key)) {
        break;
      }
      if (key.equalsIgnoreCase("config")) {
        file = Optional.of(Path.of(argument.substring(key.length() + 1).stripTrailing()));
      }
    }
    return new ConfigSource(file, String.join(" ", arguments.subList(first, arguments.size())));
  }

  static boolean isForShim(String key) {
    return SHIM_KEYS.contains(key.toLowerCase(Locale.ROOT));
  }

  /** The same rules after another file, as for {@code --config}. */
  public ConfigSource withFile(Path other) {
    return new ConfigSource(Optional.of(other), rules);
  }

  /** The file that is read. */
  public Path path() {
    return file.orElse(DEFAULT_FILE);
  }

  /**
   * The file's lines and then plugstack.conf's.
   *
   * @throws ConfigException with every mistake in their syntax
   */
  public List<ConfigLine> read(Trust trust) throws ConfigException {
    List<String> problems = new ArrayList<>();
    List<ConfigLine> lines = read(trust, problems);
    if (!problems.isEmpty()) {
      throw new ConfigException(problems);
    }
    return lines;
  }

  /** The lines that can be read; what is wrong with the others is added to the problems. */
  public List<ConfigLine> read(Trust trust, List<String> problems) {
    return snapshot(trust, problems).lines(problems);
  }

  /** The config as it is now. A file that cannot be read counts as empty, and adds a problem. */
  public ConfigText snapshot(Trust trust, List<String> problems) {
    return new ConfigText(path(), text(trust, problems), rules);
  }

  private String text(Trust trust, List<String> problems) {
    String problem;
    try {
      Optional<String> objection = trust.objection(path());
      if (!Files.isRegularFile(path())) {
        problem = "this is no regular file; name the config file itself";
      } else {
        byte[] bytes;
        try (InputStream in = new FileInputStream(path().toFile())) {
          bytes = in.readNBytes(LARGEST_FILE + 1);
        }
        String text = new String(bytes, UTF_8);
        if (bytes.length > LARGEST_FILE) {
          problem = "the config is larger than 1 MiB; shorten it with lists, such as User=a,b";
        } else if (text.indexOf('\0') >= 0) {
          problem = "the config holds NUL bytes; save it as UTF-8 text";
        } else {
          // The rest is still read, so that one run of `check` shows every mistake.
          if (objection.isPresent()) {
            problems.add(Text.printable(path() + ": " + objection.get()));
          }
          return text;
        }
      }
    } catch (NoSuchFileException e) {
      if (file.isEmpty() && !Files.isSymbolicLink(DEFAULT_FILE)) {
        return "";
      }
      problem = "the config does not exist; create it, or correct its path";
    } catch (IOException e) {
      problem = "cannot read the config (" + e + "); check its path and permissions";
    }
    problems.add(Text.printable(path() + ": " + problem));
    return "";
  }
}

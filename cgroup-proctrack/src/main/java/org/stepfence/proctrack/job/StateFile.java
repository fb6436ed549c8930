package org.stepfence.proctrack.job;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.FileInputStream;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.stepfence.api.Size;
import org.stepfence.proctrack.kernel.Log;
import org.stepfence.spi.Text;

/**
 * The format of all state: a version line, {@code key=value} lines and an end line, replaced in one
 * rename. What a launch reads is mapped by hand, since a JSON library's start-up would show in an
 * embedded one.
 */
public final class StateFile {
  private static final Log LOG = new Log(StateFile.class);
  private static final String START = "stepfence-state 1\n";
  private static final String END = "end\n";

  private StateFile() {}

  static String encode(Map<String, String> fields) {
    StringBuilder text = new StringBuilder(START);
    fields.forEach(
        (key, value) -> text.append(key).append('=').append(value.replace('\n', ' ')).append('\n'));
    return text.append(END).toString();
  }

  /** Throws {@link IllegalArgumentException} unless the text is whole. */
  static Map<String, String> decode(String text) {
    if (!text.startsWith(START) || !text.endsWith("\n" + END)) {
      throw new IllegalArgumentException("it is cut short, or of a later version");
    }
    Map<String, String> fields = new LinkedHashMap<>();
    for (String line : text.split("\n", -1)) {
      int equals = line.indexOf('=');
      if (equals > 0) {
        fields.put(line.substring(0, equals), line.substring(equals + 1));
      }
    }
    return fields;
  }

  static String required(Map<String, String> fields, String key) {
    String value = fields.get(key);
    if (value == null) {
      throw new IllegalArgumentException("it has no " + key);
    }
    return value;
  }

  static long number(Map<String, String> fields, String key) {
    return Long.parseLong(required(fields, key));
  }

  static Optional<Size> size(Map<String, String> fields, String key) {
    return Optional.ofNullable(fields.get(key)).map(bytes -> new Size(Long.parseLong(bytes)));
  }

  /** Empty for a missing file, and with a warning for a damaged one. */
  public static <T> Optional<T> read(Path file, Function<Map<String, String>, T> parser) {
    try (InputStream in = new FileInputStream(file.toFile())) {
      return Optional.of(parser.apply(decode(new String(in.readAllBytes(), UTF_8))));
    } catch (FileNotFoundException e) {
      return Optional.empty();
    } catch (IOException | IllegalArgumentException | IndexOutOfBoundsException e) {
      LOG.warn("cannot read {}: {}; carrying on without it", file, e.getMessage());
      return Optional.empty();
    }
  }

  /** None for a file that is missing or damaged. */
  public static Map<String, String> read(Path file) {
    return read(file, Function.<Map<String, String>>identity()).orElse(Map.of());
  }

  /** For a file that {@link #writeObject} wrote. */
  public static <T> Optional<T> readObject(Path file, Class<T> type) {
    return read(file, fields -> ObjectFields.parse(type, fields));
  }

  /**
   * The same for each file in a folder whose name starts with this, in the order of their names.
   */
  public static <T> List<T> readObjects(Path folder, String start, Class<T> type) {
    return Store.names(folder).stream()
        .filter(name -> name.startsWith(start) && !name.startsWith("."))
        .sorted()
        .flatMap(name -> readObject(folder.resolve(name), type).stream())
        .toList();
  }

  /** With a line for each of the object's fields. */
  public static boolean writeObject(Path file, Object object) {
    return write(file, ObjectFields.of(object));
  }

  /** Says whether it could. The kernel holds the limits, so a full /run need only warn. */
  public static boolean write(Path file, Map<String, String> fields) {
    Path next = file.resolveSibling("." + file.getFileName() + ".new");
    try {
      try (FileChannel channel = PrivateFiles.open(next, StandardOpenOption.TRUNCATE_EXISTING)) {
        PrivateFiles.writeFully(channel, encode(fields));
      }
      Files.move(next, file, StandardCopyOption.ATOMIC_MOVE);
      return true;
    } catch (IOException e) {
      next.toFile().delete();
      LOG.warn("cannot write {}: {}; limits hold, but make room there", file, Text.reason(e));
      return false;
    }
  }
}

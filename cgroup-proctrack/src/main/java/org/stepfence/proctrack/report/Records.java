package org.stepfence.proctrack.report;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.FieldNamingPolicy;
import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.zip.GZIPInputStream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.stepfence.proctrack.kernel.KernelException;
import org.stepfence.proctrack.state.Locks;
import org.stepfence.proctrack.state.PrivateFiles;
import org.stepfence.spi.Text;

/**
 * The file of records: a JSON line for each kill and step, with its format's version and its type.
 * A line that a crash cut short costs only itself.
 */
public final class Records {
  private static final Logger LOG = LoggerFactory.getLogger(Records.class);
  private static final int VERSION = 1;
  private static final long ROTATE_AT_BYTES = 32L << 20;
  private static final int ROTATED_FILES = 9;

  /** Apart, so that a JVM which writes no record loads none of Gson. */
  private static final class Json {
    static final Gson GSON =
        new GsonBuilder()
            .setFieldNamingPolicy(FieldNamingPolicy.LOWER_CASE_WITH_UNDERSCORES)
            .disableHtmlEscaping()
            .create();
  }

  /**
   * What was found.
   *
   * @param unreadable lines that may be the job's but are damaged, or of a later version
   */
  public record Found(List<Entry> entries, int unreadable) {}

  private final Path file;
  private final Locks locks;
  private final long rotateAtBytes;

  public Records(Path file, Locks locks) {
    this(file, locks, ROTATE_AT_BYTES);
  }

  Records(Path file, Locks locks, long rotateAtBytes) {
    this.file = file;
    this.locks = locks;
    this.rotateAtBytes = rotateAtBytes;
  }

  public Path file() {
    return file;
  }

  /** An entry's line. */
  public static String toJson(Entry entry) {
    String type = entry instanceof KillRecord ? "kill" : "step";
    String fields = Json.GSON.toJson(entry).substring(1);
    return Text.asciiJson("{\"version\":" + VERSION + ",\"type\":\"" + type + "\"," + fields);
  }

  /** Only warns on failure: a full disk never fails a job. */
  public void append(List<? extends Entry> entries) {
    StringBuilder text = new StringBuilder();
    for (Entry entry : entries) {
      text.append(toJson(entry)).append('\n');
    }
    try (Locks.Held held = locks.records()) {
      if (file.toFile().length() >= rotateAtBytes) {
        rotate();
      }
      try (FileChannel channel = PrivateFiles.open(file)) {
        ByteBuffer last = ByteBuffer.allocate(1);
        boolean torn =
            channel.size() > 0
                && channel.read(last, channel.size() - 1) == 1
                && last.get(0) != '\n';
        PrivateFiles.writeFully(channel.position(channel.size()), (torn ? "\n" : "") + text);
      }
    } catch (IOException e) {
      LOG.warn(
          "cannot add to {}: {}; jobs run on without records until there is room",
          file,
          KernelException.reason(e));
    } catch (KernelException e) {
      LOG.warn("{}", e.getMessage());
    }
  }

  private void rotate() throws IOException {
    for (int age = ROTATED_FILES - 1; age >= 0; age--) {
      if (Files.exists(rotated(age))) {
        Files.move(rotated(age), rotated(age + 1), StandardCopyOption.ATOMIC_MOVE);
      }
    }
  }

  private Path rotated(int age) {
    return age == 0 ? file : file.resolveSibling(file.getFileName() + "." + age);
  }

  /** A job's entries, the oldest first, from this file and all its rotated ones. */
  public Found read(long job) throws IOException {
    List<Entry> entries = new ArrayList<>();
    int unreadable = 0;
    for (Path path : files()) {
      try (InputStream raw = Files.newInputStream(path);
          BufferedReader reader =
              new BufferedReader(
                  new InputStreamReader(
                      path.toString().endsWith(".gz") ? new GZIPInputStream(raw) : raw, UTF_8))) {
        for (String line; (line = reader.readLine()) != null; ) {
          if (line.contains("\"job\":" + job + ",")) {
            Optional<Entry> entry = parse(line);
            entry.filter(found -> found.job() == job).ifPresent(entries::add);
            unreadable += entry.isEmpty() ? 1 : 0;
          }
        }
      } catch (NoSuchFileException e) {
        LOG.debug("{} was rotated away", path);
      }
    }
    entries.sort(Comparator.comparing(entry -> Instant.parse(entry.time())));
    return new Found(entries, unreadable);
  }

  private List<Path> files() throws IOException {
    List<Path> files = new ArrayList<>();
    try (DirectoryStream<Path> all =
        Files.newDirectoryStream(
            Objects.requireNonNull(file.getParent()), file.getFileName() + "*")) {
      all.forEach(files::add);
    } catch (NoSuchFileException e) {
      return List.of();
    }
    return files;
  }

  private static Optional<Entry> parse(String line) {
    try {
      JsonObject json = JsonParser.parseString(line).getAsJsonObject();
      if (json.get("version").getAsInt() != VERSION) {
        return Optional.empty();
      }
      Entry entry =
          json.get("type").getAsString().equals("kill")
              ? Json.GSON.fromJson(json, KillRecord.class)
              : Json.GSON.fromJson(json, StepRecord.class);
      // A line is whole only if all that will be asked of it is there.
      Instant.parse(entry.time());
      return entry.lines().isEmpty() ? Optional.empty() : Optional.of(entry);
    } catch (RuntimeException e) {
      return Optional.empty();
    }
  }
}

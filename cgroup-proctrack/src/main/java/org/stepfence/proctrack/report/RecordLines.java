package org.stepfence.proctrack.report;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;
import java.util.zip.GZIPInputStream;
import org.stepfence.proctrack.kernel.KernelException;

/**
 * Lines of records, about in the order of their writing. They are streamed, so there may be any
 * number.
 */
public interface RecordLines {
  /** Hands over at least those lines that hold this text. */
  void forEach(String wanted, Consumer<String> receiver) throws IOException;

  /** The lines of these files, of which those that end in {@code .gz} are compressed. */
  static RecordLines of(List<Path> files) {
    return (wanted, receiver) -> {
      for (Path file : files) {
        read(file, wanted, receiver);
      }
    };
  }

  static void read(Path file, String wanted, Consumer<String> receiver) throws IOException {
    int buffer = 1 << 16;
    try (InputStream raw = Files.newInputStream(file);
        BufferedReader reader =
            new BufferedReader(
                new InputStreamReader(
                    file.toString().endsWith(".gz") ? new GZIPInputStream(raw, buffer) : raw,
                    UTF_8),
                buffer)) {
      for (String line; (line = reader.readLine()) != null; ) {
        if (line.contains(wanted) && !line.isBlank()) {
          receiver.accept(line);
        }
      }
    } catch (NoSuchFileException e) {
      throw e;
    } catch (IOException e) {
      throw new IOException(file + ": " + KernelException.reason(e), e);
    }
  }
}

package org.stepfence.accounting;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.zip.GZIPInputStream;
import org.stepfence.spi.Text;

/**
 * Lines of records, about in the order of their writing. They are streamed, so there may be any
 * number.
 */
public interface RecordLines {
  /** In bytes. A record has a few thousand, so a longer line is damage. */
  int LONGEST_LINE = 1 << 20;

  /**
   * Hands over at least those lines that hold this text.
   *
   * @return how many lines were skipped unread, for being longer than {@link #LONGEST_LINE}
   */
  long forEach(String wanted, Consumer<String> receiver) throws IOException;

  /**
   * Hands over what the decoder makes of each line that holds this text. The decoder runs on
   * several threads.
   *
   * @return at how many lines it threw, as they are damaged or of a later version
   */
  default <T> long decode(
      String wanted, Function<String, Optional<T>> decoder, Consumer<T> receiver)
      throws IOException {
    return new ParallelDecoder<>(decoder, receiver).read(this, wanted);
  }

  /** The same for one job's entries, with their lines and in the order of their times. */
  default long readJob(JobId job, BiConsumer<Entry, String> receiver) throws IOException {
    return new JobRecords(job, receiver).read(this);
  }

  /** The lines of these files, of which those that end in {@code .gz} are compressed. */
  static RecordLines of(List<Path> files) {
    return (wanted, receiver) -> {
      long skipped = 0;
      for (Path file : files) {
        skipped += read(file, wanted, receiver);
      }
      return skipped;
    };
  }

  static long read(Path file, String wanted, Consumer<String> receiver) throws IOException {
    try (InputStream raw = Files.newInputStream(file);
        InputStream in =
            file.toString().endsWith(".gz") ? new GZIPInputStream(raw, 1 << 16) : raw) {
      BoundedLines lines = new BoundedLines(in, LONGEST_LINE);
      for (String line; (line = lines.next()) != null; ) {
        if (line.contains(wanted) && !line.isBlank()) {
          receiver.accept(line);
        }
      }
      return lines.skipped();
    } catch (NoSuchFileException e) {
      throw e;
    } catch (IOException e) {
      throw new IOException(file + ": " + Text.reason(e), e);
    }
  }
}

package org.stepfence.accounting;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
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
   * Hands over one job's entries with their lines, in the order of their times.
   *
   * @return how many lines may be the job's but are damaged, or of a later version
   */
  default int readJob(JobId job, BiConsumer<Entry, String> receiver) throws IOException {
    return JobRecords.read(this, job, receiver);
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

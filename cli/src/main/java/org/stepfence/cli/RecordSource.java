package org.stepfence.cli;

import java.io.IOException;
import java.net.SocketException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import org.stepfence.accounting.RecordLines;
import org.stepfence.api.Size;
import org.stepfence.spi.Text;

/** The records that a report reads: the files that it was given, or else this machine's. */
record RecordSource(CommandContext here, Output output, List<Path> files) {
  /** Reads lines, and counts those that are damaged. */
  interface Reader {
    long read(RecordLines lines) throws IOException;
  }

  boolean isGiven() {
    return !files.isEmpty();
  }

  /**
   * Says whether there were any to read: for a user, only the node service can open this machine's.
   */
  boolean read(Reader reader) {
    try {
      RecordLines lines = isGiven() ? RecordLines.of(files) : here.jobs().records();
      long damaged =
          reader.read((wanted, receiver) -> warnOfSkipped(lines.forEach(wanted, receiver)));
      if (damaged > 0) {
        output.warn("left out records that are damaged or of a later version: " + damaged);
      }
      return true;
    } catch (SocketException noService) {
      return false;
    } catch (NoSuchFileException e) {
      throw Exit.FAILED.cannot(
          "read " + Text.quoted(String.valueOf(e.getFile())),
          "there is no such file; give files of records after --records");
    } catch (IOException e) {
      String ofFolder = here.uid() == 0 ? "; move the damaged file out of that folder" : "";
      throw Exit.FAILED.cannot(
          "read the records", e.getMessage() + (isGiven() ? "; leave that file out" : ofFolder));
    }
  }

  /** For messages. */
  String name() {
    return isGiven()
        ? "the given files"
        : here.uid() == 0 ? here.node().recordsFile().toString() : "this machine's records";
  }

  private long warnOfSkipped(long count) {
    if (count > 0) {
      output.warn(
          "skipped "
              + Text.count(count, "line")
              + " of more than "
              + new Size(RecordLines.LONGEST_LINE)
              + " in "
              + name()
              + ", since no record is that long");
    }
    return count;
  }
}

package org.stepfence.proctrack.job;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import org.stepfence.accounting.Entry;
import org.stepfence.accounting.RecordJson;
import org.stepfence.accounting.RecordLines;
import org.stepfence.proctrack.kernel.KernelException;
import org.stepfence.proctrack.kernel.Log;
import org.stepfence.spi.Text;

/**
 * The file of records: a JSON line for each kill and step, with its format's version and its type.
 * A line that a crash cut short costs only itself.
 */
record RecordFile(Path file, Locks locks, long rotateAtBytes) implements RecordLines {
  private static final Log LOG = new Log(RecordFile.class);

  private static final int ROTATED_FILES = 9;

  void append(List<? extends Entry> entries) {
    StringBuilder text = new StringBuilder();
    for (Entry entry : entries) {
      text.append(RecordJson.encode(entry)).append('\n');
    }
    try (Locks.Held held = locks.records()) {
      if (file.toFile().length() >= rotateAtBytes) {
        rotate();
      }
      try (FileChannel channel = PrivateFiles.open(file, StandardOpenOption.READ)) {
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
          Text.reason(e));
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

  /** Reads this file and all its rotated ones, the oldest first. */
  @Override
  public long forEach(String wanted, Consumer<String> receiver) throws IOException {
    long skipped = 0;
    for (Path path : files()) {
      try {
        skipped += RecordLines.read(path, wanted, receiver);
      } catch (NoSuchFileException e) {
        LOG.debug("{} was rotated away", path);
      }
    }
    return skipped;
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
    // A higher number is older. With dateext, logrotate puts a date after a dash instead.
    files.sort(
        Comparator.comparingLong(
            path -> {
              String suffix = path.toString().substring(file.toString().length());
              String digits = suffix.replaceAll("[^0-9]", "");
              long number = digits.isEmpty() || digits.length() > 18 ? 0 : Long.parseLong(digits);
              return suffix.isEmpty() ? Long.MAX_VALUE : suffix.startsWith(".") ? -number : number;
            }));
    return files;
  }
}

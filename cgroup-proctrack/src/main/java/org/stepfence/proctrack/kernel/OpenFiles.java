package org.stepfence.proctrack.kernel;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Short cgroup files that stay open between reads, since opening one costs far more than a read.
 */
final class OpenFiles {
  private static final class OpenFile {
    int keepers;
    @Nullable RandomAccessFile file;

    synchronized int read(Path path, byte[] bytes) {
      try {
        if (file == null && keepers > 0) {
          file = new RandomAccessFile(path.toFile(), "r");
        }
        if (file != null) {
          file.seek(0);
          return file.read(bytes);
        }
      } catch (IOException e) {
        close(); // Its cgroup is gone, and one of the same name may have taken its place.
      }
      return -1;
    }

    synchronized @Nullable OpenFile keep(int more) {
      keepers += more;
      if (keepers == 0) {
        close();
      }
      return keepers == 0 ? null : this;
    }

    private void close() {
      try (RandomAccessFile closing = file) {
        file = null;
      } catch (IOException e) {
        // Nothing was written, so nothing is lost.
      }
    }
  }

  private final Map<Path, OpenFile> files = new ConcurrentHashMap<>();

  /** Counts one more who wants the file kept open, or with -1 one less. */
  void keep(Path path, int more) {
    files.compute(path, (key, kept) -> (kept == null ? new OpenFile() : kept).keep(more));
  }

  /** The count of bytes, or -1 if the file has to be opened and read in the usual way. */
  int read(Path path, byte[] bytes) {
    OpenFile kept = files.get(path);
    int count = kept == null ? -1 : kept.read(path, bytes);
    return count < bytes.length ? count : -1;
  }
}

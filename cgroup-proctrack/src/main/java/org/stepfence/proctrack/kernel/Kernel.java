package org.stepfence.proctrack.kernel;

import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** The cgroup and proc file systems, and signals. Failures are {@link KernelException}s. */
public interface Kernel {
  int SIGKILL = 9;
  int SIGTERM = 15;

  /** An open file through which a process holds memory that it has not mapped. */
  sealed interface Descriptor {

    /** A pipe or socket, other than the standard streams. */
    record Channel() implements Descriptor {}

    /**
     * A memfd, or a tmpfs file that is deleted or open for writing.
     *
     * @param key equal for descriptors of one file
     */
    record MemoryFile(Object key, long bytes) implements Descriptor {}
  }

  /** The running kernel. */
  static Kernel real() {
    return new RealKernel();
  }

  /**
   * A file's text without its last newline; empty if the file, its cgroup or its process is gone.
   */
  Optional<String> read(Path file);

  /** As {@link #read}, with no text for what is gone. */
  default String text(Path file) {
    return read(file).orElse("");
  }

  /** Makes reads of these short cgroup files cheaper, until it is cancelled. */
  default Notifications.Subscription keepOpen(List<Path> files) {
    return () -> {};
  }

  void write(Path file, String value);

  boolean exists(Path path);

  void mkdir(Path dir);

  /** Whether the cgroup is gone; one with processes or children stays. */
  boolean rmdir(Path dir);

  /** The folders in a folder, in no order; none if it is gone. */
  List<Path> children(Path dir);

  /**
   * Signals the listed processes. Each is pinned and then found in the list again, so that a reused
   * pid is never hit.
   *
   * @return the pids that were signalled
   */
  Set<Long> signal(Supplier<Set<Long>> list, int signal);

  /** The first of a process's open files; none if it is gone. */
  List<Descriptor> descriptors(long pid);

  /** Hands over each record of {@code /dev/kmsg} since the last call, as {@code prefix;text}. */
  void drainLog(Consumer<String> records);

  /** The bytes in a page. */
  default long pageSize() {
    return 4096;
  }

  /** A new set of subscriptions. */
  Notifications notifications();

  /** The number after a key in a file of {@code key number} lines. */
  default OptionalLong field(Path file, String key) {
    return field(text(file), key);
  }

  /** The sum of the numbers after these keys, of which any may be missing. */
  static long sum(String text, String... keys) {
    long sum = 0;
    for (String key : keys) {
      sum += field(text, key).orElse(0);
    }
    return sum;
  }

  /** The number after a key that starts a line. Negatives, which buggy kernels give, are 0. */
  static OptionalLong field(String text, String key) {
    for (int at = text.indexOf(key); at >= 0; at = text.indexOf(key, at + 1)) {
      int start = at + key.length();
      if ((at == 0 || text.charAt(at - 1) == '\n')
          && start < text.length()
          && text.charAt(start) <= ' ') {
        while (start < text.length() && text.charAt(start) <= ' ') {
          start++;
        }
        int end = start;
        while (end < text.length() && text.charAt(end) >= '0' && text.charAt(end) <= '9') {
          end++;
        }
        return OptionalLong.of(
            end == start || end - start > 18 ? 0 : Long.parseLong(text, start, end, 10));
      }
    }
    return OptionalLong.empty();
  }
}

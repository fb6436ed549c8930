package org.stepfence.proctrack.kernel;

import java.io.IOException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** An open file through which a process holds memory that it has not mapped. */
public sealed interface Descriptor {
  int MOST_READ = 512;

  /** A pipe or socket, other than the standard streams. */
  record Channel() implements Descriptor {}

  /**
   * A memfd, or a tmpfs file that is deleted or open for writing.
   *
   * @param key equal for descriptors of one file
   */
  record MemoryFile(Object key, long bytes) implements Descriptor {}

  static List<Descriptor> allOf(Kernel kernel, long pid) {
    Path process = Path.of("/proc", Long.toString(pid));
    Set<Long> tmpfs =
        new Proc(kernel)
            .mounts(Long.toString(pid), "tmpfs").stream()
                .map(Proc.Mount::id)
                .collect(Collectors.toSet());
    List<Descriptor> found = new ArrayList<>();
    try (DirectoryStream<Path> links = Files.newDirectoryStream(process.resolve("fd"))) {
      int read = 0;
      for (Path link : links) {
        of(kernel, link, tmpfs).ifPresent(found::add);
        if (++read == MOST_READ) {
          break;
        }
      }
    } catch (IOException | DirectoryIteratorException processIsGone) {
      return List.of();
    }
    return found;
  }

  // It asks no other file system for a file's size, since a file server may hang.
  private static Optional<Descriptor> of(Kernel kernel, Path link, Set<Long> tmpfs) {
    try {
      String number = String.valueOf(link.getFileName());
      String target = Files.readSymbolicLink(link).toString();
      if (target.startsWith("pipe:") || target.startsWith("socket:")) {
        return Integer.parseInt(number) > 2 ? Optional.of(new Channel()) : Optional.empty();
      }
      String info = kernel.text(link.resolveSibling("../fdinfo/" + number).normalize());
      // The flags are octal, and the last digit is the access mode.
      boolean holds = Kernel.sum(info, "flags:") % 10 != 0 || target.endsWith(" (deleted)");
      if (!target.startsWith("/memfd:")
          && !(holds && tmpfs.contains(Kernel.sum(info, "mnt_id:")))) {
        return Optional.empty();
      }
      BasicFileAttributes file = Files.readAttributes(link, BasicFileAttributes.class);
      return Optional.of(new MemoryFile(file.fileKey(), file.size()));
    } catch (IOException | KernelException closedMeanwhile) {
      return Optional.empty();
    }
  }
}

package org.stepfence.proctrack.kernel;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.stepfence.proctrack.kernel.Kernel.Descriptor;

/** Finds the open files through which a process holds memory. */
final class Descriptors {
  private static final int MOST_READ = 512;

  private Descriptors() {}

  static List<Descriptor> allOf(Kernel kernel, long pid) {

    Set<Long> tmpfs =
        new Proc(kernel)
            .mounts(Long.toString(pid), "tmpfs").stream()
                .map(Proc.Mount::id)
                .collect(Collectors.toSet());
    try (Stream<Path> links = Files.list(Path.of("/proc/" + pid + "/fd"))) {
      return links.limit(MOST_READ).flatMap(link -> of(kernel, link, tmpfs).stream()).toList();
    } catch (IOException | UncheckedIOException processIsGone) {
      return List.of();
    }
  }

  // It asks no other file system for a file's size, since a file server may hang.
  private static Optional<Descriptor> of(Kernel kernel, Path link, Set<Long> tmpfs) {
    try {
      String number = String.valueOf(link.getFileName());
      String target = Files.readSymbolicLink(link).toString();
      if (target.startsWith("pipe:") || target.startsWith("socket:")) {
        return Integer.parseInt(number) > 2
            ? Optional.of(new Descriptor.Channel())
            : Optional.empty();
      }
      String info = kernel.text(link.resolveSibling("../fdinfo/" + number).normalize());
      // The flags are octal, and the last digit is the access mode.
      boolean holds = Kernel.sum(info, "flags:") % 10 != 0 || target.endsWith(" (deleted)");
      if (!target.startsWith("/memfd:")
          && !(holds && tmpfs.contains(Kernel.sum(info, "mnt_id:")))) {
        return Optional.empty();
      }
      BasicFileAttributes file = Files.readAttributes(link, BasicFileAttributes.class);
      return Optional.of(new Descriptor.MemoryFile(file.fileKey(), file.size()));
    } catch (IOException | KernelException closedMeanwhile) {
      return Optional.empty();
    }
  }
}

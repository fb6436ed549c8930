package org.stepfence.proctrack.kernel;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.stepfence.proctrack.kernel.Kernel.Descriptor;

final class RealKernel implements Kernel {
  private static final Set<PosixFilePermission> READABLE =
      PosixFilePermissions.fromString("rwxr-xr-x");

  private static final Set<String> CONTROL_PREFIXES =
      Set.of("cgroup", "cpu", "cpuset", "freezer", "hugetlb", "io", "memory", "pids");

  /**
   * A read of memory.stat or cpu.stat makes the kernel add up each CPU's counts. Whoever reads a
   * memory.stat meanwhile does not wait for the sum, and gets figures that are up to 2 s old.
   */
  private static final Object STAT_LOCK = new Object();

  private final OpenFiles openFiles = new OpenFiles();
  private int kernelLog = -1;
  private volatile long pageSize;

  // Not from libc, since a short step must not load JNA. The first mapping comes within 1 KiB.
  @Override
  public long pageSize() {
    if (pageSize == 0) {
      try (InputStream in = new FileInputStream("/proc/self/smaps")) {
        pageSize =
            1024
                * Kernel.field(new String(in.readNBytes(1024), UTF_8), "KernelPageSize:")
                    .orElseThrow();
      } catch (IOException e) {
        throw new KernelException("read /proc/self/smaps", e);
      }
    }
    return pageSize;
  }

  @Override
  public Optional<String> read(Path file) {
    if (!file.toString().endsWith(".stat")) {
      return readWhole(file);
    }
    synchronized (STAT_LOCK) {
      return readWhole(file);
    }
  }

  private Optional<String> readWhole(Path file) {
    // These files have no size for readAllBytes to go by, and some must be read in one piece.
    byte[] bytes = new byte[2048];
    int length = openFiles.read(file, bytes);
    if (length >= 0) {
      return text(bytes, length);
    }
    // A second try, since a cgroup of the same name may have replaced the one that went.
    for (boolean isLastTry = false; ; isLastTry = true) {
      try {
        return readAnew(file, bytes);
      } catch (IOException e) {
        // Java hides errno, and gives its words in the locale's language.
        if (!exists(file) || isOfDyingProcess(file)) {
          return Optional.empty();
        }
        if (isLastTry) {
          throw new KernelException("read " + file, e);
        }
      }
    }
  }

  private static Optional<String> readAnew(Path file, byte[] bytes) throws IOException {
    try (InputStream in = new FileInputStream(file.toFile())) {
      int length = 0;
      for (int count; (count = in.read(bytes, length, bytes.length - length)) > 0; ) {
        length += count;
        if (length == bytes.length) {
          bytes = Arrays.copyOf(bytes, 4 * length);
        }
      }
      return text(bytes, length);
    }
  }

  /** From the moment at which a process gives up its memory, many of its files give errors. */
  private boolean isOfDyingProcess(Path file) {
    if (!file.toString().matches("/proc/[0-9]+/.+")) {
      return false;
    }
    Path sizes = Path.of("/proc").resolve(file.getName(1)).resolve("statm");
    try {
      return readAnew(sizes, new byte[256]).orElseThrow().startsWith("0 ");
    } catch (IOException e) {
      return !exists(sizes);
    }
  }

  private static Optional<String> text(byte[] bytes, int length) {
    int end = length > 0 && bytes[length - 1] == '\n' ? length - 1 : length;
    return Optional.of(new String(bytes, 0, end, UTF_8));
  }

  @Override
  public Notifications.Subscription keepOpen(List<Path> files) {
    files.forEach(file -> openFiles.keep(file, 1));
    return () -> files.forEach(file -> openFiles.keep(file, -1));
  }

  @Override
  public void write(Path file, String value) {
    try {
      Files.write(file, value.getBytes(UTF_8), StandardOpenOption.WRITE);
    } catch (IOException e) {
      throw new KernelException("write '" + value + "' to " + file, e);
    }
  }

  @Override
  public boolean exists(Path path) {
    return path.toFile().exists();
  }

  @Override
  public void mkdir(Path dir) {
    try {
      Files.createDirectory(dir, PosixFilePermissions.asFileAttribute(READABLE));
      // Whatever our umask is, tasks must be able to read their own limits.
      Files.setPosixFilePermissions(dir, READABLE);
    } catch (IOException e) {
      throw new KernelException("create the cgroup " + dir, e);
    }
  }

  @Override
  public boolean rmdir(Path dir) {
    return dir.toFile().delete() || !exists(dir);
  }

  @Override
  public List<Path> children(Path dir) {
    int count = foldersByLinks(dir);
    String[] listed = count == 0 ? null : dir.toFile().list();
    List<String> names = listed == null ? List.of() : Arrays.asList(listed);
    List<Path> children = folders(dir, names, false);
    // A user who owns a cgroup can make one in it with a name such as cpu.x.
    if (children.size() != count) {
      children.addAll(folders(dir, names, true));
    }
    return children;
  }

  private static List<Path> folders(Path dir, List<String> names, boolean likeControlFiles) {
    List<Path> folders = new ArrayList<>();
    for (String name : names) {
      if (isLikeControlFile(name) == likeControlFiles && dir.resolve(name).toFile().isDirectory()) {
        folders.add(dir.resolve(name));
      }
    }
    return folders;
  }

  // A folder has two links, and one from each folder in it. This saves some fifty stat calls, and
  // for a leaf the listing too.
  private static int foldersByLinks(Path dir) {
    try {
      return (Integer) Files.getAttribute(dir, "unix:nlink") - 2;
    } catch (IOException gone) {
      return 0;
    }
  }

  private static boolean isLikeControlFile(String name) {
    int dot = name.indexOf('.');
    return dot > 0 && CONTROL_PREFIXES.contains(name.substring(0, dot));
  }

  @Override
  public Set<Long> signal(Supplier<Set<Long>> list, int signal) {
    List<Long> pids = new ArrayList<>(list.get());
    return pids.isEmpty() ? Set.of() : Pidfds.signal(pids, list, signal);
  }

  @Override
  public List<Descriptor> descriptors(long pid) {
    return Descriptors.allOf(this, pid);
  }

  @Override
  public synchronized void drainLog(Consumer<String> records) {
    if (kernelLog < 0) {
      kernelLog = Libc.openToRead(Path.of("/dev/kmsg"));
    }
    byte[] buffer = new byte[8192];
    for (long length; (length = Libc.read(kernelLog, buffer, buffer.length)) != 0; ) {
      if (length > 0) {
        records.accept(new String(buffer, 0, (int) length, ISO_8859_1));
      } else if (Libc.errno() != Libc.EPIPE && Libc.errno() != Libc.EINTR) {
        return; // EPIPE only says that old records were overwritten.
      }
    }
  }

  @Override
  public Notifications notifications() {
    return new EpollNotifications(this);
  }
}

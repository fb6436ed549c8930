package org.stepfence.proctrack.leftovers;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.jna.Pointer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Arrays;
import java.util.Optional;
import java.util.function.BiPredicate;
import org.jspecify.annotations.Nullable;
import org.stepfence.proctrack.kernel.Kernel;
import org.stepfence.proctrack.kernel.KernelException;
import org.stepfence.proctrack.kernel.Libc;

/**
 * A folder that is held by its descriptor, so that no rename or link can lead out of it.
 * SecureDirectoryStream would hang on a folder that is swapped for a FIFO, asks the name service
 * for each owner, and gives neither a file's blocks nor its mount.
 */
final class OpenFolder implements AutoCloseable {
  private static final byte[] ITSELF = {0};
  private static final byte[] DOT = {'.', 0};
  private static final byte[] DOT_DOT = {'.', '.', 0};
  private static final int D_RECLEN = 16;
  private static final int D_NAME = 19;

  /** A file of any type; for a link, the link itself. */
  record Inode(
      long device, long number, long uid, int mode, int links, long bytes, Instant changed) {
    boolean isFolder() {
      return (mode & 0xf000) == 0x4000;
    }

    /** Whether the user may own a file in this folder without its owner's help. */
    boolean admits(long user) {
      return uid == user || (mode & 0b000_010_010) != 0;
    }
  }

  /** A name in the folder. */
  final class Child {
    final Inode inode;
    private final byte[] name;

    private Child(byte[] name, Inode inode) {
      this.name = name;
      this.inode = inode;
    }

    String name() {
      return new String(name, 0, name.length - 1, UTF_8);
    }

    /** Empty for a mount point, and if the name has come to mean something else. */
    Optional<OpenFolder> open() {
      return OpenFolder.open(fd, name, (found, on) -> on == mount && found.number == inode.number);
    }

    boolean remove() {
      return Libc.unlinkat(fd, name, inode.isFolder() ? Libc.AT_REMOVEDIR : 0) == 0;
    }
  }

  final Inode inode;
  private final int fd;
  private final long mount;
  private final Pointer stream;

  private OpenFolder(Inode inode, int fd, long mount, Pointer stream) {
    this.inode = inode;
    this.fd = fd;
    this.mount = mount;
    this.stream = stream;
  }

  static Optional<OpenFolder> open(Path folder) {
    return open(Libc.AT_FDCWD, (folder + "\0").getBytes(UTF_8), (found, on) -> true);
  }

  // O_PATH pins whatever has the name without opening it, so a FIFO or a FUSE mount cannot block.
  private static Optional<OpenFolder> open(
      int parent, byte[] name, BiPredicate<Inode, Long> expected) {
    int pinned = Libc.openat(parent, name, Libc.O_PATH | Libc.O_NOFOLLOW | Libc.O_CLOEXEC);
    if (pinned < 0) {
      return Optional.empty();
    }
    try {
      Inode inode = stat(pinned, ITSELF);
      long mount = mountOf(pinned);
      if (inode == null || !inode.isFolder() || !expected.test(inode, mount)) {
        return Optional.empty();
      }
      int fd = Libc.openat(pinned, DOT, Libc.O_CLOEXEC);
      Pointer stream = fd < 0 ? null : Libc.fdopendir(fd);
      if (stream == null) {
        Libc.close(fd);
        return Optional.empty();
      }
      return Optional.of(new OpenFolder(inode, fd, mount, stream));
    } finally {
      Libc.close(pinned);
    }
  }

  // A bind mount has its source's device, and statx names the mount only from Linux 5.8.
  private static long mountOf(int fd) {
    // In an embedded JVM, /proc/self has slurmstepd's descriptors and not ours.
    Path info = Path.of("/proc/thread-self/fdinfo/" + fd);
    return Kernel.real()
        .field(info, "mnt_id:")
        .orElseThrow(() -> new KernelException("read " + info, "it names no mount"));
  }

  /** Null at the end. Whatever is mounted here from another device is left out. */
  @Nullable Child next() {
    for (Pointer entry; (entry = Libc.readdir64(stream)) != null; ) {
      byte[] padded = entry.getByteArray(D_NAME, entry.getShort(D_RECLEN) - D_NAME);
      int length = 0;
      while (padded[length] != 0) {
        length++;
      }
      byte[] name = Arrays.copyOf(padded, length + 1);
      Inode found =
          Arrays.equals(name, DOT) || Arrays.equals(name, DOT_DOT) ? null : stat(fd, name);
      if (found != null && found.device == inode.device) {
        return new Child(name, found);
      }
    }
    return null;
  }

  // The offsets are those of struct statx, which is the same on every architecture.
  private static @Nullable Inode stat(int folder, byte[] name) {
    byte[] result = new byte[256];
    int flags =
        Libc.AT_SYMLINK_NOFOLLOW
            | Libc.AT_NO_AUTOMOUNT
            | Libc.AT_EMPTY_PATH
            | Libc.AT_STATX_DONT_SYNC;
    if (Libc.statx(folder, name, flags, Libc.STATX_BASIC_STATS, result) != 0) {
      return null;
    }
    ByteBuffer statx = ByteBuffer.wrap(result).order(ByteOrder.nativeOrder());
    return new Inode(
        statx.getLong(136),
        statx.getLong(32),
        Integer.toUnsignedLong(statx.getInt(20)),
        Short.toUnsignedInt(statx.getShort(28)),
        statx.getInt(16),
        512 * statx.getLong(48),
        Instant.ofEpochSecond(statx.getLong(96), statx.getInt(104)));
  }

  @Override
  public void close() {
    Libc.closedir(stream);
  }
}

package org.stepfence.proctrack.kernel;

import com.sun.jna.Memory;
import com.sun.jna.Native;
import com.sun.jna.Platform;
import com.sun.jna.Pointer;
import java.nio.file.Path;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What Java's own API lacks, through JNA. Loading it is slow, so nothing on a step's way to launch
 * may. A name in bytes has a final 0, and need not be UTF-8.
 */
public final class Libc {
  public static final int AT_FDCWD = -100;
  public static final int AT_SYMLINK_NOFOLLOW = 0x100;
  public static final int AT_REMOVEDIR = 0x200;
  public static final int AT_NO_AUTOMOUNT = 0x800;
  public static final int AT_EMPTY_PATH = 0x1000;
  public static final int AT_STATX_DONT_SYNC = 0x4000;
  public static final int STATX_BASIC_STATS = 0x7ff;
  public static final int O_CLOEXEC = 0x80000;
  public static final int O_PATH = 0x200000;
  public static final int O_NOFOLLOW;
  public static final int IPC_RMID = 0;

  static final int O_RDONLY = 0;
  static final int O_NONBLOCK = 0x800;
  static final int SEEK_SET = 0;
  static final int EINTR = 4;
  static final int ESRCH = 3;
  static final int EPIPE = 32;

  static {
    Native.register(Libc.class, Jna.process());
    O_NOFOLLOW = Platform.isARM() || Platform.isPPC() ? 0x8000 : 0x20000;
  }

  private Libc() {}

  static native int open(String path, int flags);

  public static native int openat(int folder, byte[] name, int flags);

  public static native int close(int fd);

  public static native @Nullable Pointer fdopendir(int fd);

  public static native @Nullable Pointer readdir64(Pointer stream);

  public static native int closedir(Pointer stream);

  public static native int statx(int folder, byte[] name, int flags, int mask, byte[] result);

  public static native int unlinkat(int folder, byte[] name, int flags);

  public static native int shmctl(int id, int command, @Nullable Pointer result);

  static native long read(int fd, byte[] buffer, long count);

  static native long write(int fd, byte[] buffer, long count);

  static native long lseek(int fd, long offset, int whence);

  static native int eventfd(int initial, int flags);

  static native int epoll_create1(int flags);

  static native int epoll_ctl(int epoll, int operation, int fd, byte[] event);

  static native int epoll_wait(int epoll, byte[] events, int most, int timeoutMillis);

  static native int kill(int pid, int signal);

  static native long syscall(long number, long a, long b, long c, long d);

  static native String strerror(int errno);

  private static native int getpwuid_r(
      int uid, Pointer entry, Pointer text, long length, long[] found);

  /** It can wait for as long as the name service does. */
  public static Optional<String> userName(long uid) {
    // The name is the first field of a struct passwd.
    try (Memory entry = new Memory(128);
        Memory text = new Memory(1 << 16)) {
      long[] found = {0};
      return getpwuid_r((int) uid, entry, text, text.size(), found) == 0 && found[0] != 0
          ? Optional.of(entry.getPointer(0).getString(0, "UTF-8"))
          : Optional.empty();
    }
  }

  private static native int getgrnam_r(
      String name, Pointer entry, Pointer text, long length, long[] found);

  /** From a name or a number. It can wait for as long as the name service does. */
  public static Optional<Long> gid(String group) {
    if (group.matches("[0-9]{1,10}")) {
      return Optional.of(Long.valueOf(group));
    }
    // The gid follows two pointers in a struct group, and the text holds all members' names.
    try (Memory entry = new Memory(128);
        Memory text = new Memory(1 << 22)) {
      long[] found = {0};
      return getgrnam_r(group, entry, text, text.size(), found) == 0 && found[0] != 0
          ? Optional.of(Integer.toUnsignedLong(entry.getInt(2L * Native.POINTER_SIZE)))
          : Optional.empty();
    }
  }

  static int errno() {
    return Native.getLastError();
  }

  static KernelException failure(String action) {
    return new KernelException(action, strerror(errno()));
  }

  static int openToRead(Path file) {
    int fd = open(file.toString(), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0) {
      throw failure("open " + file);
    }
    return fd;
  }
}

package org.stepfence.proctrack.leftovers;

import com.sun.jna.Native;
import com.sun.jna.Platform;
import com.sun.jna.Pointer;
import org.jspecify.annotations.Nullable;
import org.stepfence.proctrack.kernel.Jna;

/** What Java's own API lacks. A name is bytes with a final 0, since it need not be UTF-8. */
final class Syscalls {
  static final int AT_FDCWD = -100;
  static final int AT_SYMLINK_NOFOLLOW = 0x100;
  static final int AT_REMOVEDIR = 0x200;
  static final int AT_NO_AUTOMOUNT = 0x800;
  static final int AT_EMPTY_PATH = 0x1000;
  static final int AT_STATX_DONT_SYNC = 0x4000;
  static final int STATX_BASIC_STATS = 0x7ff;
  static final int O_CLOEXEC = 0x80000;
  static final int O_PATH = 0x200000;
  static final int O_NOFOLLOW = Platform.isARM() || Platform.isPPC() ? 0x8000 : 0x20000;
  static final int IPC_RMID = 0;

  static {
    Native.register(Syscalls.class, Jna.process());
  }

  private Syscalls() {}

  static native int openat(int folder, byte[] name, int flags);

  static native int close(int fd);

  static native @Nullable Pointer fdopendir(int fd);

  static native @Nullable Pointer readdir64(Pointer stream);

  static native int closedir(Pointer stream);

  static native int statx(int folder, byte[] name, int flags, int mask, byte[] result);

  static native int unlinkat(int folder, byte[] name, int flags);

  static native int shmctl(int id, int command, @Nullable Pointer result);
}

package org.stepfence.proctrack.kernel;

import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;

/** Signals that cannot hit a reused pid. */
final class Pidfds {
  // The same on every architecture.
  private static final long SYS_PIDFD_SEND_SIGNAL = 424;
  private static final long SYS_PIDFD_OPEN = 434;
  private static final int BATCH = 256;

  private Pidfds() {}

  static Set<Long> signal(List<Long> pids, Supplier<Set<Long>> list, int signal) {
    Set<Long> signalled = new HashSet<>();
    for (int from = 0; from < pids.size(); from += BATCH) {
      Map<Long, Integer> pinned = new LinkedHashMap<>();
      try {
        for (long pid : pids.subList(from, Math.min(pids.size(), from + BATCH))) {
          int fd = (int) Libc.syscall(SYS_PIDFD_OPEN, pid, 0, 0, 0);
          if (fd >= 0 || Libc.errno() != Libc.ESRCH) {
            pinned.put(pid, fd);
          }
        }
        Set<Long> listed = list.get();
        for (Map.Entry<Long, Integer> process : pinned.entrySet()) {
          if (listed.contains(process.getKey())
              && send(process.getKey(), process.getValue(), signal)) {
            signalled.add(process.getKey());
          }
        }
      } finally {
        for (int fd : pinned.values()) {
          if (fd >= 0) {
            Libc.close(fd);
          }
        }
      }
    }
    return signalled;
  }

  // There is no pidfd before Linux 5.3, under some seccomp filters, or when descriptors run out.
  // The second look at the list is then all that we have.
  private static boolean send(long pid, int fd, int signal) {
    long result =
        fd >= 0
            ? Libc.syscall(SYS_PIDFD_SEND_SIGNAL, fd, signal, 0, 0)
            : Libc.kill((int) pid, signal);
    if (result < 0 && Libc.errno() != Libc.ESRCH) {
      throw Libc.failure("send signal " + signal + " to process " + pid);
    }
    return result == 0;
  }
}

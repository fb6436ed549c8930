package org.stepfence.proctrack.kernel;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;

/**
 * A process's {@code /proc/PID/status}, which the kernel gives without waiting for the process.
 * Sizes are in bytes, and count a page in every process that maps it.
 */
public record ProcessStatus(long pid, String text) {
  /** Those of the processes that still exist. */
  public static List<ProcessStatus> of(Kernel kernel, Collection<Long> pids) {
    List<ProcessStatus> all = new ArrayList<>();
    for (long pid : pids) {
      of(kernel, pid).ifPresent(all::add);
    }
    return all;
  }

  public static Optional<ProcessStatus> of(Kernel kernel, long pid) {
    return read(kernel, pid, "status").map(text -> new ProcessStatus(pid, text));
  }

  /** Any other of a process's files. Empty if it is gone, or has no memory any more. */
  public static Optional<String> read(Kernel kernel, long pid, String file) {
    return kernel.read(Path.of("/proc", Long.toString(pid), file));
  }

  /** Also true of a task that has yet to start its command. */
  public boolean isSlurmstepd() {
    return text.startsWith("Name:\tslurmstepd\n");
  }

  public long parent() {
    return Kernel.sum(text, "PPid:");
  }

  /** Its program memory, shared memory and locked files. */
  public long resident() {
    return bytes("RssAnon:") + shared() + Math.min(bytes("VmLck:"), files());
  }

  public long shared() {
    return bytes("RssShmem:");
  }

  /** The pages of files that it maps, whichever cgroup is charged for them. */
  public long files() {
    return bytes("RssFile:");
  }

  public long pageTables() {
    return bytes("VmPTE:");
  }

  public long hugePages() {
    return bytes("HugetlbPages:");
  }

  private long bytes(String key) {
    return 1024 * Kernel.sum(text, key);
  }

  public boolean hasHandlerFor(int signal) {
    return isIn("SigCgt:", signal);
  }

  /** Whether it has been sent SIGKILL and has not yet acted on it. */
  public boolean isBeingKilled() {
    return isIn("SigPnd:", Kernel.SIGKILL) || isIn("ShdPnd:", Kernel.SIGKILL);
  }

  private boolean isIn(String mask, int signal) {
    int start = text.indexOf("\n" + mask + "\t") + mask.length() + 2;
    return start >= mask.length() + 2
        && (Long.parseUnsignedLong(text, start, start + 16, 16) >>> (signal - 1) & 1) == 1;
  }
}

package org.stepfence.proctrack.kernel;

/**
 * A process's {@code /proc/PID/status}, which the kernel gives without waiting for the process.
 * Sizes are in bytes, and count a page in every process that maps it.
 */
public record ProcessStatus(long pid, String text) {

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

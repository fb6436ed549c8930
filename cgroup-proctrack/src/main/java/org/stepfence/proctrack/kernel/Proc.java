package org.stepfence.proctrack.kernel;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.StringTokenizer;
import java.util.function.IntPredicate;
import org.stepfence.api.IdSet;
import org.stepfence.api.Size;

/** Facts from {@code /proc} and {@code /sys}. */
public record Proc(Kernel kernel) {
  private static final long PF_EXITING = 4;
  private static final String RSS_LIMIT = "Max resident set";
  private static final int TICKS_PER_SECOND = 100;

  private static Path file(long pid, String name) {
    return Path.of("/proc", Long.toString(pid), name);
  }

  /** All that the kernel can give out before it kills, which leaves out reserved huge pages. */
  public Size ram() {
    String meminfo = kernel.read(Path.of("/proc/meminfo")).orElse("");
    long total = Kernel.field(meminfo, "MemTotal:").orElseThrow();
    return new Size(1024 * (total - Kernel.field(meminfo, "Hugetlb:").orElse(0)));
  }

  /** The memory of some NUMA nodes together. */
  public Size ramOf(IdSet numaNodes) {
    long kibibytes = 0;
    for (int node : numaNodes.stream().toArray()) {
      Path file = Path.of("/sys/devices/system/node/node" + node, "meminfo");
      kibibytes += kernel.field(file, "Node " + node + " MemTotal:").orElse(0);
    }
    return new Size(1024 * kibibytes);
  }

  /** The hard {@code RLIMIT_RSS} in bytes, or the largest number if there is none. */
  public long hardRssLimit(long pid) {
    String limits = kernel.read(file(pid, "limits")).orElse("");
    int line = limits.indexOf(RSS_LIMIT);
    if (line < 0) {
      return Long.MAX_VALUE;
    }
    StringTokenizer softAndHard = new StringTokenizer(limits.substring(line + RSS_LIMIT.length()));
    softAndHard.nextToken();
    try {
      return Long.parseLong(softAndHard.nextToken());
    } catch (NumberFormatException unlimited) {
      return Long.MAX_VALUE;
    }
  }

  /** How many processes the kernel has killed for memory since it booted. */
  public long oomKills() {
    return kernel.field(Path.of("/proc/vmstat"), "oom_kill").orElse(0);
  }

  public Optional<String> cgroups(long pid) {
    return kernel.read(file(pid, "cgroup"));
  }

  /**
   * With the pid, this names a process for as long as the machine is up. Empty once it is exiting.
   */
  public OptionalLong startTime(long pid) {
    String[] stat = stat(pid);
    return stat.length == 0 || (Long.parseLong(stat[6]) & PF_EXITING) != 0
        ? OptionalLong.empty()
        : OptionalLong.of(Long.parseLong(stat[19]));
  }

  public boolean isAlive(long pid) {
    return startTime(pid).isPresent();
  }

  /** Whether a process, exiting or not, has yet to let go of its memory. */
  public boolean holdsMemory(long pid) {
    String[] stat = stat(pid);
    return stat.length > 0 && !stat[0].equals("Z") && !stat[0].equals("X");
  }

  /** Whether a thread has a CPU or waits for one. */
  public boolean isRunnable(long thread) {
    String[] stat =
        kernel
            .read(file(thread, "task/" + thread + "/stat"))
            .map(Proc::fields)
            .orElse(new String[0]);
    return stat.length > 0 && stat[0].equals("R");
  }

  /** Whether root started the process. */
  public boolean isRoots(long pid) {
    return kernel.field(file(pid, "status"), "Uid:").equals(OptionalLong.of(0));
  }

  /** The CPU time of the children that a process has reaped. */
  public Optional<Duration> childrenCpuTime(long pid) {
    String[] stat = stat(pid);
    return stat.length == 0
        ? Optional.empty()
        : Optional.of(
            Duration.ofMillis(
                (Long.parseLong(stat[13]) + Long.parseLong(stat[14])) * 1000 / TICKS_PER_SECOND));
  }

  private String[] stat(long pid) {
    return fields(kernel.read(file(pid, "stat")).orElse(""));
  }

  // The fields after the name, which may itself hold spaces and brackets.
  private static String[] fields(String stat) {
    return stat.isEmpty()
        ? new String[0]
        : stat.substring(stat.lastIndexOf(')') + 2).split(" ", -1);
  }

  public Optional<String> name(long pid) {
    return kernel.read(file(pid, "comm"));
  }

  public List<String> command(long pid) {
    return List.of(kernel.read(file(pid, "cmdline")).orElse("").split("\0", -1));
  }

  public Size totalSwap() {
    return new Size(1024 * kernel.field(Path.of("/proc/meminfo"), "SwapTotal:").orElse(0));
  }

  public Size freeSwap() {
    return new Size(1024 * kernel.field(Path.of("/proc/meminfo"), "SwapFree:").orElse(0));
  }

  /** Sets a process's {@code oom_score_adj} if its present one matches, and says whether it did. */
  public boolean replaceOomScore(long pid, IntPredicate present, int score) {
    Path file = file(pid, "oom_score_adj");
    try {
      if (kernel.read(file).map(Integer::valueOf).filter(present::test).isEmpty()) {
        return false;
      }
      kernel.write(file, Integer.toString(score));
      return true;
    } catch (KernelException e) {
      if (isAlive(pid)) {
        throw e;
      }
      return false;
    }
  }
}

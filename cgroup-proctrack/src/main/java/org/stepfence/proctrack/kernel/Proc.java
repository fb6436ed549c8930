package org.stepfence.proctrack.kernel;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.IntPredicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.stepfence.api.IdSet;
import org.stepfence.api.Size;

/** Facts from {@code /proc} and {@code /sys}. */
public record Proc(Kernel kernel) {
  private static final long PF_EXITING = 4;
  private static final Pattern RSS_LIMIT =
      Pattern.compile("Max resident set +\\S+ +([0-9]{1,18}) ");
  private static final int TICKS_PER_SECOND = 100;

  private static Path file(long pid, String name) {
    return Path.of("/proc", Long.toString(pid), name);
  }

  /** Names a process for as long as the machine is up. */
  public record Identity(long pid, long startTime) {}

  /**
   * A line of a mount table. In a container, {@code root} need not be the top of its file system.
   */
  public record Mount(
      long id, Path root, Path point, boolean isWritable, String type, List<String> options) {}

  /** A process's mounts whose type starts with this. {@code process} is a pid or {@code self}. */
  public List<Mount> mounts(String process, String type) {
    List<Mount> mounts = new ArrayList<>();
    for (String line : kernel.text(Path.of("/proc", process, "mountinfo")).split("\n", -1)) {
      if (line.contains(" - " + type)) {
        String[] fields = line.split(" ", -1);
        mounts.add(
            new Mount(
                Long.parseLong(fields[0]),
                Path.of(fields[3]),
                Path.of(fields[4].replace("\\040", " ")),
                fields[5].startsWith("rw"),
                fields[fields.length - 3],
                List.of(fields[fields.length - 1].split(",", -1))));
      }
    }
    return mounts;
  }

  /** One of a process's files; no text if it is gone, or has no memory any more. */
  public String text(long pid, String name) {
    return kernel.text(file(pid, name));
  }

  public Optional<ProcessStatus> status(long pid) {
    return kernel.read(file(pid, "status")).map(text -> new ProcessStatus(pid, text));
  }

  /** Those of the processes that still exist. */
  public List<ProcessStatus> statuses(Collection<Long> pids) {
    return pids.stream().flatMap(pid -> status(pid).stream()).toList();
  }

  /** The bytes that these processes map from the machine's pool of huge pages. */
  public long hugePages(List<ProcessStatus> processes, Threads.Errand errand) {
    List<ProcessStatus> users = processes.stream().filter(one -> one.hugePages() > 0).toList();
    long largest = users.stream().mapToLong(ProcessStatus::hugePages).max().orElse(0);
    return users.size() < 2
        ? largest
        : Math.max(largest, errand.run(() -> eachOnce(users)).orElse(0L));
  }

  // The kernel does not say who shares a huge page, so all are taken to share the same ones.
  private long eachOnce(List<ProcessStatus> users) {
    long own = 0;
    long shared = 0;
    for (ProcessStatus process : users) {
      String rollup = text(process.pid(), "smaps_rollup");
      own += Kernel.sum(rollup, "Private_Hugetlb:");
      shared = Math.max(shared, Kernel.sum(rollup, "Shared_Hugetlb:"));
    }
    return 1024 * (own + shared);
  }

  /** All that the kernel can give out before it kills, which leaves out reserved huge pages. */
  public Size ram() {
    String meminfo = kernel.text(Path.of("/proc/meminfo"));
    long total = Kernel.field(meminfo, "MemTotal:").orElseThrow();
    return new Size(1024 * (total - Kernel.field(meminfo, "Hugetlb:").orElse(0)));
  }

  /** What programs can still take, if the kernel gives up its caches. */
  public Optional<Size> available() {
    return kernel.field(Path.of("/proc/meminfo"), "MemAvailable:").stream()
        .mapToObj(kibibytes -> new Size(1024 * kibibytes))
        .findAny();
  }

  /** The memory of some NUMA nodes together. */
  public Size ramOf(IdSet numaNodes) {
    return new Size(
        1024 * numaNodes.stream().mapToLong(node -> ofNumaNode(node, "MemTotal:")).sum());
  }

  /** A figure in a NUMA node's meminfo. */
  public long ofNumaNode(int node, String key) {
    return kernel
        .field(
            Path.of("/sys/devices/system/node/node" + node, "meminfo"), "Node " + node + " " + key)
        .orElse(0);
  }

  /** The hard {@code RLIMIT_RSS} in bytes, or the largest number if there is none. */
  public long hardRssLimit(long pid) {
    Matcher hard = RSS_LIMIT.matcher(text(pid, "limits"));
    return hard.find() ? Long.parseLong(hard.group(1)) : Long.MAX_VALUE;
  }

  /** How many processes the kernel has killed for memory since it booted. */
  public long oomKills() {
    return kernel.field(Path.of("/proc/vmstat"), "oom_kill").orElse(0);
  }

  public Optional<String> cgroups(long pid) {
    return kernel.read(file(pid, "cgroup"));
  }

  /**
   * The process that has this pid now. One that is exiting is never {@link #isAlive(Identity)
   * alive}.
   */
  public Identity identify(long pid) {
    String[] stat = stat(pid);
    boolean ends = stat.length == 0 || (Long.parseLong(stat[6]) & PF_EXITING) != 0;
    return new Identity(pid, ends ? -1 : Long.parseLong(stat[19]));
  }

  public boolean isAlive(Identity process) {
    return process.startTime() >= 0 && identify(process.pid()).equals(process);
  }

  public boolean isAlive(long pid) {
    return identify(pid).startTime() >= 0;
  }

  /** Whether a process, exiting or not, has yet to let go of its memory. */
  public boolean holdsMemory(long pid) {
    String[] stat = stat(pid);
    return stat.length > 0 && !stat[0].equals("Z") && !stat[0].equals("X");
  }

  /** Whether a thread has a CPU or waits for one. */
  public boolean isRunnable(long thread) {
    String[] stat = fields(text(thread, "task/" + thread + "/stat"));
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
    return fields(text(pid, "stat"));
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
    return List.of(text(pid, "cmdline").split("\0", -1));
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

package org.stepfence.proctrack.cgroup;

import static java.util.stream.Collectors.toMap;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.stepfence.api.IdSet;
import org.stepfence.api.Size;
import org.stepfence.proctrack.kernel.Kernel;
import org.stepfence.proctrack.kernel.Notifications;

/** The memory controller. A cgroup that is gone reads as empty. */
public final class Memory {
  private static final String OOM_GROUP = "memory.oom.group";

  private static final long MIB = 1 << 20;

  /** Each CPU charges this many pages ahead, and gathers as many before memory.stat shows them. */
  private static final long LAG_PAGES_PER_CPU = 64;

  private final Kernel kernel;
  private final boolean v2;
  private long lag;

  Memory(Kernel kernel, boolean v2) {
    this.kernel = kernel;
    this.v2 = v2;
  }

  public Optional<Size> limit(Path cgroup) {
    return size(limitFile(cgroup));
  }

  /** Sets or lifts the limit on RAM alone. */
  public void setLimit(Path cgroup, Optional<Size> limit) {
    String none = v2 ? "max" : "-1";
    kernel.write(limitFile(cgroup), limit.isEmpty() ? none : Long.toString(limit.get().bytes()));
  }

  /** Lowers the limit on RAM, and never raises it. */
  public void tighten(Path cgroup, Size limit) {
    lower(limitFile(cgroup), limit(cgroup), limit);
  }

  /** The use above which the kernel slows a cgroup down. Only v2 has one. */
  public Optional<Size> high(Path cgroup) {
    return size(cgroup.resolve("memory.high"));
  }

  /**
   * Sets or lifts it, and gives it as the kernel has it. Below the present use, the write returns
   * once the kernel has reclaimed.
   */
  public Optional<Size> setHigh(Path cgroup, Optional<Size> high) {
    long page = kernel.pageSize();
    Optional<Size> pages = high.map(size -> new Size(size.bytes() / page * page));
    if (!high(cgroup).equals(pages)) {
      kernel.write(
          cgroup.resolve("memory.high"),
          pages.map(size -> Long.toString(size.bytes())).orElse("max"));
    }
    return pages;
  }

  /** The swap that a cgroup may use beyond its memory limit. */
  public Optional<Size> swapLimit(Path cgroup) {
    Optional<Size> written = size(swapFile(cgroup));
    if (v2 || written.isEmpty()) {
      return written;
    }
    return limit(cgroup).map(ram -> new Size(Math.max(0, written.get().bytes() - ram.bytes())));
  }

  /** Lowers the limit on swap. Call it after lowering the memory limit, as v1 demands. */
  public void tightenSwap(Path cgroup, Size swap) {
    // v1 limits the sum of RAM and swap.
    Optional<Size> ram = v2 ? Optional.of(Size.ZERO) : limit(cgroup);
    Optional<String> present = ram.isPresent() ? kernel.read(swapFile(cgroup)) : Optional.empty();
    if (present.isPresent()) {
      lower(
          swapFile(cgroup),
          size(present.get()),
          new Size(Math.min(Size.LARGEST, ram.get().bytes() + swap.bytes())));
    }
    // memsw alone would still let a limit further up push this cgroup's pages to swap.
    if (!v2 && swap.bytes() == 0) {
      Cgroups.writeIfDifferent(kernel, cgroup.resolve("memory.swappiness"), "0");
    }
  }

  public boolean accountsSwap(Path cgroup) {
    return kernel.exists(swapFile(cgroup));
  }

  /** Shields memory from reclaim. Only v2 can. */
  public void protect(Path cgroup, Size size) {
    if (v2) {
      kernel.write(cgroup.resolve("memory.low"), Long.toString(size.bytes()));
    }
  }

  /** Makes a kill for memory take all of the cgroup's processes at once, where the kernel can. */
  public void killTogether(Path cgroup) {
    if (v2 && kernel.exists(cgroup.resolve(OOM_GROUP))) {
      kernel.write(cgroup.resolve(OOM_GROUP), "1");
    }
  }

  public boolean killsTogether(Path cgroup) {
    return v2 && kernel.text(cgroup.resolve(OOM_GROUP)).equals("1");
  }

  /** Memory in use now, with cache. */
  public Optional<Size> current(Path cgroup) {
    return size(currentFile(cgroup));
  }

  /** The files of its use and its limits. */
  public List<Path> polledFiles(Path cgroup) {
    return List.of(currentFile(cgroup), limitFile(cgroup), swapFile(cgroup));
  }

  /** The files above a step that each launch, end or sample reads. v1 lacks most. */
  public List<Path> filesOfJob(Path job, Path root) {
    List<Path> files = new ArrayList<>(polledFiles(job));
    files.addAll(List.of(limitFile(root), root.resolve("memory.events.local")));
    Stream.of("high", "events.local", "peak", "stat", "pressure")
        .forEach(name -> files.add(job.resolve("memory." + name)));
    Stream.of("cpu.stat", "cpuset.cpus.effective", "pids.current")
        .map(job::resolve)
        .forEach(files::add);
    return files;
  }

  /** The most that was ever in use, with cache; v2 has it from Linux 5.19. */
  public Optional<Size> peak(Path cgroup) {
    return size(cgroup.resolve(v2 ? "memory.peak" : "memory.max_usage_in_bytes"));
  }

  public Optional<MemorySample> sample(Path cgroup) {
    return MemorySample.read(kernel, v2, cgroup, this);
  }

  public Optional<MemoryUse> use(Path cgroup) {
    return use(cgroup, stat(cgroup));
  }

  String stat(Path cgroup) {
    return kernel.text(cgroup.resolve("memory.stat"));
  }

  /** From the statistics that were just read, and the total, which is exact but has no parts. */
  Optional<MemoryUse> use(Path cgroup, String stat) {
    Optional<MemoryUse> use = MemoryUse.parse(stat);
    long before = use.isEmpty() ? 0 : current(cgroup).orElse(Size.ZERO).bytes();
    if (use.isEmpty() || Math.abs(before - use.get().charged()) <= Math.max(MIB, before / 200)) {
      return use;
    }
    if (v2) {
      // Up to Linux 6.15, this makes the kernel add up the counts that CPUs have gathered.
      var unused = kernel.read(cgroup.resolve("cpu.stat"));
    }
    use = MemoryUse.parse(stat(cgroup));
    // Cache that comes or goes between the reads must not pass for memory that is held.
    long charged = Math.min(before, current(cgroup).orElse(Size.ZERO).bytes());
    return use.map(parts -> parts.withRest(Math.max(0, charged - parts.charged() - lag()), v2));
  }

  /** As {@link MemoryUse#held}. */
  public long held(Path cgroup) {
    return use(cgroup).orElse(MemoryUse.NONE).held();
  }

  /** How far a cgroup's statistics can be from its total, in bytes. */
  public synchronized long lag() {
    if (lag == 0) {
      // The JVM's own count is that of its cpuset.
      String online = kernel.read(Path.of("/sys/devices/system/cpu/online")).orElse("0");
      lag = Math.max(MIB, LAG_PAGES_PER_CPU * kernel.pageSize() * IdSet.parse(online).size());
    }
    return lag;
  }

  /** v2 has no swappiness of a cgroup's own, and at the machine's 0 it kills rather than swaps. */
  public boolean swapsAtAll() {
    return !v2 || !kernel.read(Path.of("/proc/sys/vm/swappiness")).equals(Optional.of("0"));
  }

  /** How many more bytes of a cgroup its own limit lets the kernel move to swap. */
  public long swappable(Path cgroup) {
    if (!v2 && kernel.read(cgroup.resolve("memory.swappiness")).equals(Optional.of("0"))) {
      return 0;
    }
    MemoryUse use = use(cgroup).orElse(MemoryUse.NONE);
    long swapped =
        v2
            ? size(cgroup.resolve("memory.swap.current")).orElse(Size.ZERO).bytes()
            : kernel.field(cgroup.resolve("memory.stat"), "total_swap").orElse(0);
    return Math.max(
        0,
        Math.min(
            use.program() + use.shared(),
            swapLimit(cgroup).map(Size::bytes).orElse(Size.LARGEST) - swapped));
  }

  /** The cgroups in which a step's kills are counted. On v2 its own count includes its tasks'. */
  public List<Path> leaves(Path step) {
    List<Path> leaves = new ArrayList<>(kernel.children(step));
    Collections.sort(leaves);
    if (!v2 || leaves.isEmpty()) {
      leaves.add(step);
    }
    return leaves;
  }

  /** v1 notifies before a kill that may be another step's, and v2 also when it reclaims. */
  public Notifications.Subscription onKill(
      Notifications notifications, Path step, Runnable listener) {
    if (v2) {
      return notifications.onChange(step.resolve("memory.events"), listener);
    }
    Map<Path, String> leaves = leaves(step).stream().collect(toMap(leaf -> leaf, leaf -> ""));
    return notifications.onEvent("memory.oom_control", leaves, listener);
  }

  /**
   * v1 notifies when a cgroup's use, with its cache, crosses a line. v2 has only {@code
   * memory.high}, which would throttle.
   */
  public Optional<Notifications.Subscription> onUse(
      Notifications notifications, Map<Path, Long> lines, Runnable listener) {
    return v2 || lines.isEmpty()
        ? Optional.empty()
        : Optional.of(notifications.onEvent("memory.usage_in_bytes", lines, listener));
  }

  /** On v2: the cgroup has reached its own {@code memory.high}, or its limit. */
  public Notifications.Subscription onHigh(
      Notifications notifications, Path cgroup, Runnable listener) {
    return notifications.onChange(cgroup.resolve("memory.events.local"), listener);
  }

  /** Processes killed for memory: on v1 in this cgroup alone, on v2 below it too. */
  public long oomKills(Path cgroup) {
    return kernel
        .field(cgroup.resolve(v2 ? "memory.events" : "memory.oom_control"), "oom_kill")
        .orElse(0);
  }

  /** How often the cgroup's own limit was hit: on v2 so as to kill, on v1 also to reclaim. */
  public long limitHits(Path cgroup) {
    return v2
        ? kernel.field(cgroup.resolve("memory.events.local"), "oom").orElse(0)
        : Long.parseLong(kernel.read(cgroup.resolve("memory.failcnt")).orElse("0"))
            + Long.parseLong(kernel.read(cgroup.resolve("memory.memsw.failcnt")).orElse("0"));
  }

  private Path currentFile(Path cgroup) {
    return cgroup.resolve(v2 ? "memory.current" : "memory.usage_in_bytes");
  }

  private Path limitFile(Path cgroup) {
    return cgroup.resolve(v2 ? "memory.max" : "memory.limit_in_bytes");
  }

  private Path swapFile(Path cgroup) {
    return cgroup.resolve(v2 ? "memory.swap.max" : "memory.memsw.limit_in_bytes");
  }

  private void lower(Path file, Optional<Size> current, Size limit) {
    if (current.isEmpty() || current.get().compareTo(limit) > 0) {
      kernel.write(file, Long.toString(limit.bytes()));
    }
  }

  /** Empty for no file and for no limit, which v2 calls max and v1 gives as a huge number. */
  private Optional<Size> size(Path file) {
    return size(kernel.read(file).orElse("max"));
  }

  private static Optional<Size> size(String text) {
    long bytes = text.equals("max") ? Long.MAX_VALUE : Long.parseLong(text);
    return bytes > Size.LARGEST ? Optional.empty() : Optional.of(new Size(Math.max(0, bytes)));
  }
}

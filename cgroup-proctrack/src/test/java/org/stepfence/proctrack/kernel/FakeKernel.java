package org.stepfence.proctrack.kernel;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.stepfence.proctrack.kernel.Kernel.Descriptor;

/**
 * Cgroups and processes in memory, held to the real kernel's rules by the files in {@code
 * contract/}.
 */
public final class FakeKernel implements Kernel {
  public static final Path MOUNT = Path.of("/fake/cgroup");
  public static final long RAM_MIB = 8192;

  /** The version of cgroups. */
  public enum Version {
    V1,
    V2
  }

  private final Version version;
  private final Map<Path, FakeCgroup> cgroups = new HashMap<>();
  private final Map<Path, String> files = new HashMap<>();
  private final Set<Long> alive = new TreeSet<>();
  private final Set<Long> doomed = new TreeSet<>();
  private final Set<Long> unkillable = new TreeSet<>();
  private final List<String> log = new ArrayList<>();
  private final List<String> writes = new ArrayList<>();
  private final Map<Long, Long> residentKib = new HashMap<>();
  private final Map<Long, String> oomScores = new HashMap<>();
  private final Map<Long, List<Descriptor>> descriptors = new HashMap<>();

  private final Map<String, Long> reads = new HashMap<>();
  private final Map<Long, Long> parents = new HashMap<>();
  private final List<FakeNotifications> subscribers = new CopyOnWriteArrayList<>();
  private final Map<Path, Runnable> afterReads = new HashMap<>();
  private final Set<String> lacked = new HashSet<>();
  private Runnable afterDrain = () -> {};
  private volatile Duration notificationsDelay = Duration.ZERO;
  private long lastPid = 1000;
  private long pageSize = 4096;

  public FakeKernel(Version version) {
    this.version = version;
    StringBuilder mounts = new StringBuilder("22 1 8:1 / / rw - ext4 /dev/vda rw\n");
    for (String hierarchy : hierarchies()) {
      cgroups.put(MOUNT.resolve(hierarchy), new FakeCgroup(null, hierarchy));
      mounts.append(
          "30 22 0:26 / "
              + MOUNT.resolve(hierarchy)
              + " rw shared:4 - "
              + (isV2() ? "cgroup2 cgroup2 rw" : "cgroup cgroup rw," + hierarchy)
              + "\n");
    }
    files.put(Path.of("/proc/self/mountinfo"), mounts.toString());
    files.put(Path.of("/proc/meminfo"), "MemTotal:       " + RAM_MIB * 1024 + " kB");
  }

  public boolean isV2() {
    return version == Version.V2;
  }

  /** The names of the hierarchies below {@link #MOUNT}; v2's is empty. */
  public List<String> hierarchies() {
    return isV2() ? List.of("") : List.of("memory", "cpuset", "freezer", "pids");
  }

  /** Sets any file's text, past the rules. */
  public synchronized void put(Path file, String text) {
    FakeCgroup cgroup = cgroups.get(file.getParent());
    if (cgroup == null) {
      files.put(file, text);
    } else {
      cgroup.values.put(file.getFileName().toString(), text);
    }
    subscribers.forEach(subscriber -> subscriber.changed(file));
  }

  public synchronized void setPageSize(long bytes) {
    pageSize = bytes;
  }

  @Override
  public synchronized long pageSize() {
    return pageSize;
  }

  /** As if the kernel had been built without a v2 controller. */
  public synchronized void disable(String controller) {
    cgroups.get(MOUNT).rootControllers.remove(controller);
  }

  /** As if the kernel were older than these files of a cgroup. */
  public synchronized void lack(String... names) {
    lacked.addAll(List.of(names));
  }

  private boolean lacks(Path file) {
    return lacked.contains(file.getFileName().toString());
  }

  /** Unmounts a v1 hierarchy that holds no cgroup, and gives the way to mount it again. */
  public synchronized Runnable unmount(String hierarchy) {
    Path table = Path.of("/proc/self/mountinfo");
    String mounts = files.get(table);
    FakeCgroup top = cgroups.remove(MOUNT.resolve(hierarchy));
    files.put(table, mounts.replaceAll("(?m)^.*," + hierarchy + "\n", ""));
    return () -> {
      cgroups.put(MOUNT.resolve(hierarchy), top);
      files.put(table, mounts);
    };
  }

  /** Starts a process in the top cgroups. */
  public synchronized long spawn() {
    long pid = ++lastPid;
    alive.add(pid);
    hierarchies().forEach(hierarchy -> cgroups.get(MOUNT.resolve(hierarchy)).processes.add(pid));
    return pid;
  }

  /** Starts a process in its parent's cgroups. */
  public synchronized long fork(long parent) {
    long pid = ++lastPid;
    parents.put(pid, parent);
    oomScores.put(pid, oomScores.getOrDefault(parent, "0"));
    alive.add(pid);
    cgroups.values().stream()
        .filter(cgroup -> cgroup.processes.contains(parent))
        .forEach(cgroup -> cgroup.processes.add(pid));
    return pid;
  }

  public synchronized void setResident(long pid, long mib) {
    residentKib.put(pid, mib * 1024);
  }

  public synchronized void exit(long pid) {
    alive.remove(pid);
    cgroups.values().forEach(cgroup -> cgroup.processes.remove(pid));
  }

  public synchronized void setUnkillable(long pid, boolean stuck) {
    boolean unused = stuck ? unkillable.add(pid) : unkillable.remove(pid);
    reap();
  }

  public synchronized boolean isAlive(long pid) {
    return alive.contains(pid);
  }

  /** The cgroup of a process in one hierarchy; on v2, in the only one. */
  public synchronized Path cgroupOf(long pid, String controller) {
    return cgroups.entrySet().stream()
        .filter(
            entry ->
                entry.getValue().processes.contains(pid)
                    && (isV2() || entry.getValue().hierarchy.equals(controller)))
        .map(Map.Entry::getKey)
        .findFirst()
        .orElseThrow();
  }

  /** Every cgroup's folder. */
  public synchronized Set<Path> folders() {
    return new TreeSet<>(cgroups.keySet());
  }

  /** Every write and mkdir so far, as {@code path=value} and {@code path/}. */
  public synchronized List<String> writes() {
    return List.copyOf(writes);
  }

  /** Adds a record to the kernel's log. */
  public synchronized void log(String text) {
    log.add("6,1,1,-;" + text + "\n");
  }

  public synchronized void open(long pid, Descriptor descriptor) {
    descriptors.computeIfAbsent(pid, key -> new ArrayList<>()).add(descriptor);
  }

  @Override
  public synchronized List<Descriptor> descriptors(long pid) {
    return List.copyOf(descriptors.getOrDefault(pid, List.of()));
  }

  @Override
  public synchronized void drainLog(Consumer<String> records) {
    log.forEach(records);
    log.clear();
    Runnable change = afterDrain;
    afterDrain = () -> {};
    change.run();
  }

  /** Lets something happen between the next read of the log and whatever is read next. */
  public synchronized void afterNextDrain(Runnable change) {
    afterDrain = change;
  }

  /** Lets something happen between the next read of a cgroup's file and whatever is read next. */
  public synchronized void afterNextRead(Path file, Runnable change) {
    afterReads.put(file, change);
  }

  /** How often files of this name have been read. */
  public synchronized long reads(String name) {
    return reads.getOrDefault(name, 0L);
  }

  @Override
  public synchronized Optional<String> read(Path file) {
    reads.merge(String.valueOf(file.getFileName()), 1L, Long::sum);
    FakeCgroup cgroup = cgroups.get(file.getParent());
    if (cgroup != null) {
      Optional<String> text =
          lacks(file) ? Optional.empty() : cgroup.read(file.getFileName().toString());
      Optional.ofNullable(afterReads.remove(file)).ifPresent(Runnable::run);
      return text;
    }
    return Optional.ofNullable(files.get(file)).or(() -> procFile(file));
  }

  private Optional<String> procFile(Path file) {
    Matcher name = Pattern.compile("/proc/([0-9]+)/(\\w+)").matcher(file.toString());
    if (!name.matches() || !alive.contains(Long.parseLong(name.group(1)))) {
      return Optional.empty();
    }
    long pid = Long.parseLong(name.group(1));
    return Optional.ofNullable(
        switch (name.group(2)) {
          case "stat" ->
              pid + " (a) b) S 1 1 1 0 -1 4194560 0 0 0 0 0 0 150 50 20 0 1 0 " + pid * 7 + " 0 0";
          case "comm" -> "hog";
          case "oom_score_adj" -> oomScores.getOrDefault(pid, "0");
          case "status" ->
              "RssAnon:\t"
                  + residentKib.getOrDefault(pid, 0L)
                  + " kB\nPPid:\t"
                  + parents.getOrDefault(pid, 0L)
                  + "\nUid:\t1500\t1500\nShdPnd:\t0000000000000"
                  + (doomed.contains(pid) ? "100" : "000");
          case "cgroup" ->
              hierarchies().stream()
                  .filter(hierarchy -> cgroups.containsKey(MOUNT.resolve(hierarchy)))
                  .map(
                      hierarchy ->
                          (isV2() ? "0:" : "4:")
                              + hierarchy
                              + ":/"
                              + MOUNT.resolve(hierarchy).relativize(cgroupOf(pid, hierarchy)))
                  .collect(Collectors.joining("\n"));
          default -> null;
        });
  }

  @Override
  public synchronized void write(Path file, String value) {
    if (file.endsWith("oom_score_adj")) {
      oomScores.put(Long.valueOf(file.getName(1).toString()), value);
      writes.add(file + "=" + value);
      return;
    }
    FakeCgroup cgroup = cgroups.get(file.getParent());
    FakeCgroup.require(cgroup != null && !lacks(file), "No such file or directory");
    if (file.endsWith("cgroup.procs")) {
      long pid = Long.parseLong(value);
      FakeCgroup.require(alive.contains(pid), "No such process");
      cgroup.requireAttachable();
      cgroups.get(cgroupOf(pid, cgroup.hierarchy)).processes.remove(pid);
      cgroup.processes.add(pid);
    } else if (file.endsWith("cgroup.kill") && isV2()) {
      cgroup.subtree().forEach(below -> doomed.addAll(below.processes));
    } else {
      cgroup.write(file.getFileName().toString(), value);
    }
    writes.add(file + "=" + value);
    reap();
  }

  // A frozen v1 process dies only once it is thawed.
  private void reap() {
    Set<Long> held = new HashSet<>(unkillable);
    cgroups.values().stream()
        .filter(cgroup -> !isV2() && cgroup.isFrozen())
        .flatMap(FakeCgroup::subtree)
        .forEach(cgroup -> held.addAll(cgroup.processes));
    doomed.stream().filter(pid -> !held.contains(pid)).forEach(this::exit);
    doomed.retainAll(alive);
  }

  @Override
  public synchronized boolean exists(Path path) {
    return cgroups.containsKey(path) || read(path).isPresent();
  }

  @Override
  public synchronized void mkdir(Path dir) {
    FakeCgroup parent = cgroups.get(dir.getParent());
    FakeCgroup.require(parent != null, "No such file or directory");
    FakeCgroup.require(!cgroups.containsKey(dir), "File exists");
    FakeCgroup cgroup = new FakeCgroup(parent, parent.hierarchy);
    parent.children.add(cgroup);
    cgroups.put(dir, cgroup);
    writes.add(dir + "/");
  }

  @Override
  public synchronized boolean rmdir(Path dir) {
    FakeCgroup cgroup = cgroups.get(dir);
    if (cgroup != null && cgroup.processes.isEmpty() && cgroup.children.isEmpty()) {
      cgroup.parent.children.remove(cgroup);
      cgroups.remove(dir);
    }
    return !cgroups.containsKey(dir);
  }

  @Override
  public synchronized List<Path> children(Path dir) {
    if (dir.equals(Path.of("/proc"))) {
      return alive.stream().map(pid -> dir.resolve(pid.toString())).toList();
    }
    return cgroups.keySet().stream().filter(path -> dir.equals(path.getParent())).toList();
  }

  @Override
  public synchronized Set<Long> signal(Supplier<Set<Long>> list, int signal) {
    Set<Long> pids = list.get();
    if (signal == SIGKILL) {
      doomed.addAll(pids);
      reap();
    }
    return pids;
  }

  public boolean hasNotifications() {
    return !subscribers.isEmpty();
  }

  /** Makes {@link #notifications} as slow as it is in a JVM that has yet to load JNA. */
  public void delayNotifications(Duration delay) {
    notificationsDelay = delay;
  }

  @Override
  public Notifications notifications() {
    Threads.until(notificationsDelay, () -> false);
    FakeNotifications notifications = new FakeNotifications();
    subscribers.add(notifications);
    return notifications;
  }
}

package org.stepfence.proctrack.cgroup;

import java.nio.file.Path;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.StringJoiner;
import java.util.TreeSet;
import org.stepfence.api.NodeFault;
import org.stepfence.proctrack.kernel.Errand;
import org.stepfence.proctrack.kernel.Kernel;
import org.stepfence.proctrack.kernel.Proc;
import org.stepfence.proctrack.kernel.ProcessStatus;

/**
 * This machine's cgroups: their hierarchies, folders and processes, and the way to each controller.
 * Methods take a cgroup's folder; one that is gone reads as empty.
 */
public final class Cgroups {
  private static final long LEAST_PAGE_TABLES = 8 << 20;
  private static final int MOST_PROCESSES_READ = 1024;

  /** In a container, the cgroup that is mounted at {@code point} need not be the top one. */
  private record Mount(Path point, Path root, List<String> options) {}

  private final Kernel kernel;
  private final boolean v2;
  private final Map<Controller, Mount> mounts;
  private final Memory memory;

  private Cgroups(Kernel kernel, boolean v2, Map<Controller, Mount> mounts) {
    this.kernel = kernel;
    this.v2 = v2;
    this.mounts = mounts;
    this.memory = new Memory(kernel, v2);
  }

  /** v1 wherever its memory controller is mounted, as on hybrid machines; else v2. */
  public static Cgroups detect(Kernel kernel) {
    Map<Controller, Mount> v1 = new EnumMap<>(Controller.class);
    Map<Controller, Mount> v2 = new EnumMap<>(Controller.class);
    for (String line : kernel.read(Path.of("/proc/self/mountinfo")).orElse("").split("\n", -1)) {
      if (line.contains(" - cgroup")) {
        String[] fields = line.split(" ", -1);
        List<String> options = List.of(fields[fields.length - 1].split(",", -1));
        Mount mount = new Mount(Path.of(fields[4]), Path.of(fields[3]), options);
        for (Controller controller : Controller.values()) {
          if (line.contains(" - cgroup2 ")) {
            v2.putIfAbsent(controller, mount);
          } else if (options.contains(controller.toString())) {
            v1.putIfAbsent(controller, mount);
          }
        }
      }
    }
    if (v1.containsKey(Controller.MEMORY) || (v2.isEmpty() && !v1.isEmpty())) {
      return new Cgroups(kernel, false, v1);
    }
    if (v2.isEmpty()) {
      throw new NodeFault(
          "cannot fence jobs: no cgroup file system is mounted; mount one on /sys/fs/cgroup, or set Enforce=no");
    }
    return new Cgroups(kernel, true, v2);
  }

  public Kernel kernel() {
    return kernel;
  }

  public Proc proc() {
    return new Proc(kernel);
  }

  public Tracker tracker() {
    return new Tracker(this);
  }

  public boolean isV2() {
    return v2;
  }

  public Memory memory() {
    return memory;
  }

  public HugePages hugePages(Errand errand) {
    return new HugePages(
        kernel,
        errand,
        v2 && mount(Controller.MEMORY).options().contains("memory_hugetlb_accounting"));
  }

  /** The page tables that v1 leaves in doubt, which takes a look at each process; 0 on v2. */
  public long unnamedPageTables(Path cgroup, MemoryUse use) {
    if (v2 || use.kernelCache() < LEAST_PAGE_TABLES) {
      return 0;
    }
    List<Long> pids = processes(cgroup).stream().limit(MOST_PROCESSES_READ).toList();
    return Math.min(
        use.kernelCache(),
        ProcessStatus.of(kernel, pids).stream().mapToLong(ProcessStatus::pageTables).sum());
  }

  public Cpuset cpuset() {
    return new Cpuset(kernel, v2);
  }

  public Pids pids() {
    return new Pids(kernel);
  }

  /** Whether the cgroup's notifications cover every kill below it, as on v2 from Linux 5.2. */
  public boolean notifiesOfEveryKill(Path cgroup) {
    return v2
        && !mount(Controller.MEMORY).options().contains("memory_localevents")
        && kernel.exists(cgroup.resolve("memory.events.local"));
  }

  public boolean isMounted(Controller controller) {
    return mounts.containsKey(controller);
  }

  /** Whether these controllers are mounted, and still where they were found. */
  boolean isMountedStill(Set<Controller> controllers) {
    for (Controller controller : v2 ? Set.of(Controller.MEMORY) : controllers) {
      if (!isMounted(controller) || !kernel.exists(top(controller).resolve("cgroup.procs"))) {
        return false;
      }
    }
    return true;
  }

  /** The folder on which the controller's hierarchy is mounted. */
  public Path top(Controller controller) {
    return mount(controller).point();
  }

  /** The folder of a cgroup as {@code /proc/PID/cgroup} and the kernel's log name it. */
  public Path folderOf(Controller controller, String name) {
    Mount mount = mount(controller);
    Path cgroup = Path.of(name);
    return mount
        .point()
        .resolve(
            (cgroup.startsWith(mount.root()) ? mount.root() : cgroup.getRoot()).relativize(cgroup));
  }

  private Mount mount(Controller controller) {
    Mount mount = mounts.get(controller);
    if (mount == null) {
      throw new NodeFault(
          "cannot fence jobs: the "
              + controller
              + " controller is not mounted; mount it on /sys/fs/cgroup/"
              + controller
              + ", and see that the kernel's command line does not disable it");
    }
    return mount;
  }

  /** The cgroup that holds a process, from the text of its {@code /proc/PID/cgroup}. */
  public Optional<Path> locate(String procCgroup, Controller controller) {
    for (String line : procCgroup.split("\n", -1)) {
      String[] fields = line.split(":", 3);
      if (fields.length == 3
          && (v2
              ? fields[0].equals("0")
              : List.of(fields[1].split(",", -1)).contains(controller.toString()))) {
        return Optional.of(folderOf(controller, fields[2]));
      }
    }
    return Optional.empty();
  }

  /** Creates a cgroup unless it is there, ready to hold processes under the given controllers. */
  public void create(Path cgroup, Set<Controller> controllers) {
    if (v2) {
      enable(parent(cgroup), controllers);
    }
    if (!exists(cgroup)) {
      kernel.mkdir(cgroup);
      if (!v2 && controllers.contains(Controller.MEMORY)) {
        // Off by default before Linux 5.11.
        writeIfDifferent(kernel, cgroup.resolve("memory.use_hierarchy"), "1");
      }
    }
    if (!v2 && controllers.contains(Controller.CPUSET)) {
      cpuset().fill(cgroup);
    }
  }

  /** Turns controllers on from {@code top} down to a cgroup that exists. On v1 they always are. */
  public void enableDownTo(Path top, Path cgroup, Set<Controller> controllers) {
    if (!v2 || lacking(cgroup.resolve("cgroup.controllers"), controllers).isEmpty()) {
      return;
    }
    for (Path above = top; !above.equals(cgroup); ) {
      enable(above, controllers);
      above = above.resolve(cgroup.getName(above.getNameCount()));
    }
  }

  private void enable(Path parent, Set<Controller> controllers) {
    Set<Controller> missing = lacking(parent.resolve("cgroup.subtree_control"), controllers);
    if (missing.isEmpty()) {
      return;
    }
    Path offer = parent.resolve("cgroup.controllers");
    Set<Controller> absent = lacking(offer, missing);
    if (!absent.isEmpty()) {
      throw new NodeFault(
          "cannot fence jobs: the "
              + absent.iterator().next()
              + " controller is missing from "
              + offer
              + "; delegate it to that cgroup (Delegate=yes in its systemd unit), and see that the kernel's command line does not disable it");
    }
    StringJoiner words = new StringJoiner(" ");
    for (Controller controller : missing) {
      words.add("+" + controller);
    }
    kernel.write(parent.resolve("cgroup.subtree_control"), words.toString());
  }

  /** Whether a cgroup's children can have a controller. */
  public boolean offers(Path cgroup, Controller controller) {
    return v2
        ? lacking(cgroup.resolve("cgroup.controllers"), Set.of(controller)).isEmpty()
        : isMounted(controller);
  }

  /** Those that a file does not list. The freezer is no controller on v2, and is always there. */
  private Set<Controller> lacking(Path file, Set<Controller> controllers) {
    List<String> listed = List.of(kernel.read(file).orElse("").split(" ", -1));
    Set<Controller> lacking = EnumSet.noneOf(Controller.class);
    for (Controller controller : controllers) {
      if (controller != Controller.FREEZER && !listed.contains(controller.toString())) {
        lacking.add(controller);
      }
    }
    return lacking;
  }

  public boolean exists(Path cgroup) {
    return kernel.exists(cgroup);
  }

  /** The cgroups right below one, in no order. */
  public List<Path> children(Path cgroup) {
    return kernel.children(cgroup);
  }

  public void attach(Path cgroup, long pid) {
    kernel.write(cgroup.resolve("cgroup.procs"), Long.toString(pid));
  }

  /** The processes in a cgroup and below it. */
  public Set<Long> processes(Path cgroup) {
    return listed(cgroup, "cgroup.procs");
  }

  /** The CPU time of all that has run in a cgroup and below it. Only v2 has the figure. */
  public OptionalLong cpuMicros(Path cgroup) {
    return v2 ? kernel.field(cgroup.resolve("cpu.stat"), "usage_usec") : OptionalLong.empty();
  }

  /** The threads in a cgroup and below it. */
  public Set<Long> threads(Path cgroup) {
    return listed(cgroup, v2 ? "cgroup.threads" : "tasks");
  }

  private Set<Long> listed(Path cgroup, String file) {
    Set<Long> pids = new TreeSet<>();
    for (String pid : kernel.read(cgroup.resolve(file)).orElse("").split("\n", -1)) {
      // 0 stands for a process in a pid namespace that we cannot see.
      if (!pid.isEmpty() && !pid.equals("0")) {
        pids.add(Long.parseLong(pid));
      }
    }
    for (Path child : kernel.children(cgroup)) {
      pids.addAll(listed(child, file));
    }
    return pids;
  }

  /** Signals every process in a cgroup and below it once, and gives their pids. */
  public Set<Long> signal(Path cgroup, int signal) {
    return kernel.signal(() -> processes(cgroup), signal);
  }

  /** Signals one process if it is still in the cgroup or below it, and says whether it did. */
  public boolean signalOne(Path cgroup, long pid, int signal) {
    return !signal(cgroup, Set.of(pid), signal).isEmpty();
  }

  /** Signals those of these processes that are still in the cgroup or below it. */
  public Set<Long> signal(Path cgroup, Set<Long> pids, int signal) {
    return kernel.signal(
        () -> {
          Set<Long> present = processes(cgroup);
          present.retainAll(pids);
          return present;
        },
        signal);
  }

  /** Kills all processes in one write, and says whether it could: only v2 can, from Linux 5.14. */
  public boolean killAtOnce(Path cgroup) {
    Path file = cgroup.resolve("cgroup.kill");
    if (!kernel.exists(file)) {
      return false;
    }
    kernel.write(file, "1");
    return true;
  }

  /** Removes a cgroup that has no process and no child, and says whether it is gone. */
  public boolean removeIfEmpty(Path cgroup) {
    return kernel.rmdir(cgroup);
  }

  /** Removes a cgroup with all below it, and says whether it is gone. */
  public boolean remove(Path cgroup) {
    if (kernel.rmdir(cgroup)) {
      return true;
    }
    for (Path child : kernel.children(cgroup)) {
      remove(child);
    }
    return kernel.rmdir(cgroup);
  }

  static void writeIfDifferent(Kernel kernel, Path file, String value) {
    if (!kernel.read(file).orElse("").equals(value)) {
      kernel.write(file, value);
    }
  }

  /** The parent of a cgroup that is not the top one. */
  public static Path parent(Path cgroup) {
    return Objects.requireNonNull(cgroup.getParent());
  }
}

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
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.stepfence.api.IdSet;
import org.stepfence.api.NodeFault;
import org.stepfence.api.Size;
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

  private record Mounts(boolean v2, Map<Controller, Proc.Mount> byController, Memory memory) {}

  private final Kernel kernel;
  private final Ram ram = new Ram(this);
  private volatile @Nullable Mounts mounts;
  private volatile boolean lackedMounts;

  /**
   * The file systems are looked for on first use, as {@code Enforce=no} needs none. Any use throws
   * {@link NodeFault} while there are none.
   */
  public Cgroups(Kernel kernel) {
    this.kernel = kernel;
  }

  private Mounts mounts() {
    Mounts known = mounts;
    if (known == null) {
      known = detect();
      mounts = known;
    }
    return known;
  }

  /** v1 wherever its memory controller is mounted, as on hybrid machines; else v2. */
  private Mounts detect() {
    Map<Controller, Proc.Mount> v1 = new EnumMap<>(Controller.class);
    Map<Controller, Proc.Mount> v2 = new EnumMap<>(Controller.class);
    for (Proc.Mount mount : proc().mounts("self", "cgroup")) {
      for (Controller controller : Controller.values()) {
        if (mount.type().equals("cgroup2")) {
          v2.putIfAbsent(controller, mount);
        } else if (mount.options().contains(controller.toString())) {
          v1.putIfAbsent(controller, mount);
        }
      }
    }
    if (v1.isEmpty() && v2.isEmpty()) {
      throw new NodeFault(
          "cannot fence jobs: no cgroup file system is mounted; mount one on /sys/fs/cgroup, or set Enforce=no");
    }
    boolean isV2 = !v1.containsKey(Controller.MEMORY) && !v2.isEmpty();
    return new Mounts(isV2, isV2 ? v2 : v1, new Memory(kernel, isV2));
  }

  /** A machine that has had none is not searched again for this. */
  public boolean areMounted() {
    try {
      return (mounts != null || !lackedMounts) && !mounts().byController().isEmpty();
    } catch (NodeFault none) {
      lackedMounts = true;
      return false;
    }
  }

  /**
   * A service outlives an admin's mount or umount. The table of mounts is too long to read always.
   */
  public void lookAgainUnlessMounted(Set<Controller> wanted) {
    for (Controller controller : isV2() ? Set.of(Controller.MEMORY) : wanted) {
      if (!isMounted(controller) || !kernel.exists(top(controller).resolve("cgroup.procs"))) {
        mounts = null;
        return;
      }
    }
  }

  public boolean isV2() {
    return mounts().v2();
  }

  public Memory memory() {
    return mounts().memory();
  }

  /** The RAM of which a cap in percent is a part. */
  public Size ram() {
    return ram.get();
  }

  /** Whether the last mount on the top of the memory hierarchy is read-only. */
  public boolean isReadOnly() {
    return proc().mounts("self", "cgroup").stream()
        .filter(mount -> mount.point().equals(top(Controller.MEMORY)))
        .reduce((covered, visible) -> visible)
        .filter(mount -> !mount.isWritable())
        .isPresent();
  }

  /** Whether memory limits count the pages from the machine's pool of huge pages. */
  public boolean chargesHugePages() {
    return areMounted()
        && isV2()
        && mount(Controller.MEMORY).options().contains("memory_hugetlb_accounting");
  }

  /** The first processes in a cgroup and below it. */
  public List<ProcessStatus> statuses(Path cgroup) {
    return proc().statuses(processes(cgroup).stream().limit(MOST_PROCESSES_READ).toList());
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

  /** The page tables that v1 leaves in doubt, which takes a look at each process; 0 on v2. */
  public long unnamedPageTables(Path cgroup, MemoryUse use) {
    if (isV2() || use.kernelCache() < LEAST_PAGE_TABLES) {
      return 0;
    }

    return Math.min(
        use.kernelCache(), statuses(cgroup).stream().mapToLong(ProcessStatus::pageTables).sum());
  }

  Cpuset cpuset() {
    return new Cpuset(kernel, isV2());
  }

  /** The CPUs that the cgroup really has. */
  public Optional<IdSet> cpus(Path cgroup) {
    return cpuset().cpus(cgroup);
  }

  /** Whether the cgroup's notifications cover every kill below it, as on v2 from Linux 5.2. */
  public boolean notifiesOfEveryKill(Path cgroup) {
    return isV2()
        && !mount(Controller.MEMORY).options().contains("memory_localevents")
        && kernel.exists(cgroup.resolve("memory.events.local"));
  }

  public boolean isMounted(Controller controller) {
    return mounts().byController().containsKey(controller);
  }

  /** The folder on which the controller's hierarchy is mounted. */
  public Path top(Controller controller) {
    return mount(controller).point();
  }

  /** The folder of a cgroup as {@code /proc/PID/cgroup} and the kernel's log name it. */
  public Path folderOf(Controller controller, String name) {
    Proc.Mount mount = mount(controller);
    Path cgroup = Path.of(name);
    return mount
        .point()
        .resolve(
            (cgroup.startsWith(mount.root()) ? mount.root() : cgroup.getRoot()).relativize(cgroup));
  }

  private Proc.Mount mount(Controller controller) {
    Proc.Mount mount = mounts().byController().get(controller);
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
          && (isV2()
              ? fields[0].equals("0")
              : List.of(fields[1].split(",", -1)).contains(controller.toString()))) {
        return Optional.of(folderOf(controller, fields[2]));
      }
    }
    return Optional.empty();
  }

  /** Creates a cgroup unless it is there, ready to hold processes under the given controllers. */
  public void create(Path cgroup, Set<Controller> controllers) {
    if (isV2()) {
      enable(parent(cgroup), controllers);
    }
    if (!exists(cgroup)) {
      kernel.mkdir(cgroup);
      if (!isV2() && controllers.contains(Controller.MEMORY)) {
        // Off by default before Linux 5.11.
        writeIfDifferent(kernel, cgroup.resolve("memory.use_hierarchy"), "1");
      }
    }
    if (!isV2() && controllers.contains(Controller.CPUSET)) {
      cpuset().fill(cgroup);
    }
  }

  /** Turns controllers on from {@code top} down to a cgroup that exists. On v1 they always are. */
  public void enableDownTo(Path top, Path cgroup, Set<Controller> controllers) {
    if (!isV2() || lacking(cgroup.resolve("cgroup.controllers"), controllers).isEmpty()) {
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
    return isV2()
        ? lacking(cgroup.resolve("cgroup.controllers"), Set.of(controller)).isEmpty()
        : isMounted(controller);
  }

  /** Those that a file does not list. The freezer is no controller on v2, and is always there. */
  private Set<Controller> lacking(Path file, Set<Controller> controllers) {
    List<String> listed = List.of(kernel.text(file).split(" ", -1));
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
    return isV2() ? kernel.field(cgroup.resolve("cpu.stat"), "usage_usec") : OptionalLong.empty();
  }

  /** The threads in a cgroup and below it. */
  public Set<Long> threads(Path cgroup) {
    return listed(cgroup, isV2() ? "cgroup.threads" : "tasks");
  }

  private Set<Long> listed(Path cgroup, String file) {
    Set<Long> pids = new TreeSet<>();
    for (String pid : kernel.text(cgroup.resolve(file)).split("\n", -1)) {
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
    return !signal(cgroup, one -> one == pid, signal).isEmpty();
  }

  /** Signals the chosen ones of the processes in a cgroup and below it. */
  public Set<Long> signal(Path cgroup, Predicate<Long> chosen, int signal) {
    return kernel.signal(
        () -> new TreeSet<>(processes(cgroup).stream().filter(chosen).toList()), signal);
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
    if (!kernel.text(file).equals(value)) {
      kernel.write(file, value);
    }
  }

  /** The parent of a cgroup that is not the top one. */
  public static Path parent(Path cgroup) {
    return Objects.requireNonNull(cgroup.getParent());
  }

  /** Whether a cgroup is one of systemd's, in which only systemd turns controllers on. */
  public static boolean isSystemds(Path cgroup) {
    String name = cgroup.toString();
    return name.endsWith(".service") || name.endsWith(".scope") || name.endsWith(".slice");
  }
}

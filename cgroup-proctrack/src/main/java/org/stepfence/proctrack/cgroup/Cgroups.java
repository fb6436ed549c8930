package org.stepfence.proctrack.cgroup;

import java.nio.file.Path;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.stepfence.api.IdSet;
import org.stepfence.api.NodeFault;
import org.stepfence.api.Size;
import org.stepfence.proctrack.kernel.Kernel;

/** This machine's cgroups. Methods take a cgroup's folder; one that is gone reads as empty. */
public abstract sealed class Cgroups permits CgroupsV1, CgroupsV2 {
  final Kernel kernel;
  private final Map<Controller, Mount> mounts;

  Cgroups(Kernel kernel, Map<Controller, Mount> mounts) {
    this.kernel = kernel;
    this.mounts = mounts;
  }

  /** v1 wherever its memory controller is mounted, as on hybrid machines; else v2. */
  public static Cgroups detect(Kernel kernel) {
    Map<Controller, Mount> v1 = new EnumMap<>(Controller.class);
    Map<Controller, Mount> v2 = new EnumMap<>(Controller.class);
    for (String line : kernel.read(Path.of("/proc/self/mountinfo")).orElse("").split("\n", -1)) {
      if (line.contains(" - cgroup")) {
        String[] fields = line.split(" ", -1);
        Mount mount = new Mount(Path.of(fields[4]), Path.of(fields[3]));
        List<String> options = List.of(fields[fields.length - 1].split(",", -1));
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
      return new CgroupsV1(kernel, v1);
    }
    if (v2.isEmpty()) {
      throw new NodeFault(
          "cannot fence jobs: no cgroup file system is mounted; mount one on /sys/fs/cgroup, or set Enforce=no");
    }
    return new CgroupsV2(kernel, v2);
  }

  public Kernel kernel() {
    return kernel;
  }

  public boolean isV2() {
    return this instanceof CgroupsV2;
  }

  public boolean isMounted(Controller controller) {
    return mounts.containsKey(controller);
  }

  /** Whether every controller is mounted, and still where it was found. */
  public boolean isWhole() {
    for (Mount mount : isV2() ? List.of(mount(Controller.MEMORY)) : mounts.values()) {
      if (!kernel.exists(mount.point().resolve("cgroup.procs"))) {
        return false;
      }
    }
    return mounts.size() == Controller.values().length;
  }

  public Mount mount(Controller controller) {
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
          && (isV2()
              ? fields[0].equals("0")
              : List.of(fields[1].split(",", -1)).contains(controller.toString()))) {
        return Optional.of(mount(controller).folderOf(fields[2]));
      }
    }
    return Optional.empty();
  }

  /** Creates a cgroup unless it is there, ready to hold processes under the given controllers. */
  public abstract void create(Path cgroup, Set<Controller> controllers);

  /** Whether a cgroup's children can have a controller. */
  public abstract boolean offers(Path cgroup, Controller controller);

  public abstract Optional<Size> memoryLimit(Path cgroup);

  /** The use above which the kernel slows a cgroup down. Only v2 has one. */
  public Optional<Size> memoryHigh(Path cgroup) {
    return size(cgroup.resolve("memory.high"));
  }

  /** Sets or lifts the limit on RAM alone. */
  public abstract void setMemoryLimit(Path cgroup, Optional<Size> limit);

  /** The swap that a cgroup may use beyond its memory limit. */
  public abstract Optional<Size> swapLimit(Path cgroup);

  /** Lowers the limit on swap. Call it after lowering the memory limit, as v1 demands. */
  public abstract void tightenSwap(Path cgroup, Size swap);

  public abstract boolean accountsSwap(Path cgroup);

  /** Shields memory from reclaim, where the kernel can. */
  public abstract void protect(Path cgroup, Size size);

  /** Makes a kill for memory take all of the cgroup's processes at once, where the kernel can. */
  public abstract void killTogether(Path cgroup);

  public abstract boolean killsTogether(Path cgroup);

  /** Memory in use now, with cache. */
  public abstract Optional<Size> memoryCurrent(Path cgroup);

  /** The most that was ever in use, with cache; v2 has it from Linux 5.19. */
  public abstract Optional<Size> memoryPeak(Path cgroup);

  /** Processes killed for memory: on v1 in this cgroup alone, on v2 below it too. */
  public abstract long oomKills(Path cgroup);

  /** How often the cgroup's own limit was hit: on v2 so as to kill, on v1 also to reclaim. */
  public abstract long limitHits(Path cgroup);

  /** The CPUs that the cgroup really has. */
  public abstract Optional<IdSet> cpus(Path cgroup);

  /** Gives a cgroup these CPUs, and its parent's memory nodes. */
  public abstract void setCpus(Path cgroup, IdSet cpus);

  /** Gives a cgroup all that its parent has now, where the kernel does not do so by itself. */
  public abstract void followParentsCpuset(Path cgroup);

  /** Asks for a freeze or thaw; a freeze takes a while. */
  public abstract void setFrozen(Path cgroup, boolean frozen);

  public abstract boolean isFrozen(Path cgroup);

  public Optional<MemoryUse> memoryUse(Path cgroup) {
    return MemoryUse.parse(kernel.read(cgroup.resolve("memory.stat")).orElse(""));
  }

  /** Lowers the limit on RAM, and never raises it. */
  public void tightenMemory(Path cgroup, Size limit) {
    if (isAbove(memoryLimit(cgroup), limit)) {
      setMemoryLimit(cgroup, Optional.of(limit));
    }
  }

  public void setProcessLimit(Path cgroup, long limit) {
    kernel.write(cgroup.resolve("pids.max"), Long.toString(limit));
  }

  /** How many forks a limit has refused. Which cgroup counts one depends on the kernel. */
  public long refusedForks(Path cgroup) {
    return kernel.field(cgroup.resolve("pids.events"), "max").orElse(0);
  }

  /** Processes and threads, as {@code pids.max} counts them. */
  public long threadCount(Path cgroup) {
    return Long.parseLong(kernel.read(cgroup.resolve("pids.current")).orElse("0"));
  }

  public void attach(Path cgroup, long pid) {
    kernel.write(cgroup.resolve("cgroup.procs"), Long.toString(pid));
  }

  /** The processes in a cgroup and below it. */
  public Set<Long> processes(Path cgroup) {
    Set<Long> pids = new TreeSet<>();
    for (String pid : kernel.read(cgroup.resolve("cgroup.procs")).orElse("").split("\n", -1)) {
      // 0 stands for a process in a pid namespace that we cannot see.
      if (!pid.isEmpty() && !pid.equals("0")) {
        pids.add(Long.parseLong(pid));
      }
    }
    for (Path child : kernel.children(cgroup)) {
      pids.addAll(processes(child));
    }
    return pids;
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

  static boolean isAbove(Optional<Size> current, Size limit) {
    return current.isEmpty() || current.get().compareTo(limit) > 0;
  }

  /** Empty for no file and for no limit, which v2 calls max and v1 gives as a huge number. */
  Optional<Size> size(Path file) {
    String text = kernel.read(file).orElse("max");
    long bytes = text.equals("max") ? Long.MAX_VALUE : Long.parseLong(text);
    return bytes > Size.LARGEST ? Optional.empty() : Optional.of(new Size(Math.max(0, bytes)));
  }

  /** Rewriting a cpuset with the same ids would reset its tasks' binding on older kernels. */
  void writeIfDifferent(Path file, String value) {
    if (!kernel.read(file).orElse("").equals(value)) {
      kernel.write(file, value);
    }
  }

  /** The parent of a cgroup that is not the top one. */
  public static Path parent(Path cgroup) {
    return Objects.requireNonNull(cgroup.getParent());
  }
}

package org.stepfence.proctrack.cgroup;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.stepfence.api.IdSet;
import org.stepfence.api.Size;
import org.stepfence.proctrack.kernel.Kernel;

final class CgroupsV1 extends Cgroups {
  private static final String LIMIT = "memory.limit_in_bytes";
  private static final String MEMSW = "memory.memsw.limit_in_bytes";

  CgroupsV1(Kernel kernel, Map<Controller, Mount> mounts) {
    super(kernel, mounts);
  }

  @Override
  public void create(Path cgroup, Set<Controller> controllers) {
    if (!kernel.exists(cgroup)) {
      kernel.mkdir(cgroup);
      if (controllers.contains(Controller.MEMORY)) {
        writeIfDifferent(
            cgroup.resolve("memory.use_hierarchy"), "1"); // Off by default before 5.11.
      }
    }
    // A new cpuset is empty and takes no process; so is one whose creator died before filling it.
    if (controllers.contains(Controller.CPUSET)) {
      for (String file : List.of("cpuset.mems", "cpuset.cpus")) {
        if (kernel.read(cgroup.resolve(file)).orElse("").isEmpty()) {
          kernel.write(cgroup.resolve(file), kernel.read(parent(cgroup).resolve(file)).orElse(""));
        }
      }
    }
  }

  @Override
  public boolean offers(Path cgroup, Controller controller) {
    return isMounted(controller);
  }

  @Override
  public Optional<Size> memoryLimit(Path cgroup) {
    return size(cgroup.resolve(LIMIT));
  }

  @Override
  public void setMemoryLimit(Path cgroup, Optional<Size> limit) {
    kernel.write(
        cgroup.resolve(LIMIT), limit.isEmpty() ? "-1" : Long.toString(limit.get().bytes()));
  }

  @Override
  public Optional<Size> swapLimit(Path cgroup) {
    Optional<Size> both = size(cgroup.resolve(MEMSW));
    Optional<Size> ram = memoryLimit(cgroup);
    return both.isEmpty() || ram.isEmpty()
        ? Optional.empty()
        : Optional.of(new Size(Math.max(0, both.get().bytes() - ram.get().bytes())));
  }

  @Override
  public void tightenSwap(Path cgroup, Size swap) {
    Optional<Size> ram = memoryLimit(cgroup);
    if (ram.isPresent() && accountsSwap(cgroup)) {
      Size both = new Size(Math.min(Size.LARGEST, ram.get().bytes() + swap.bytes()));
      if (isAbove(size(cgroup.resolve(MEMSW)), both)) {
        kernel.write(cgroup.resolve(MEMSW), Long.toString(both.bytes()));
      }
    }
    // memsw alone would still let a limit further up push this cgroup's pages to swap.
    if (swap.bytes() == 0) {
      writeIfDifferent(cgroup.resolve("memory.swappiness"), "0");
    }
  }

  @Override
  public boolean accountsSwap(Path cgroup) {
    return kernel.exists(cgroup.resolve(MEMSW));
  }

  @Override
  public void protect(Path cgroup, Size size) {}

  @Override
  public void killTogether(Path cgroup) {}

  @Override
  public boolean killsTogether(Path cgroup) {
    return false;
  }

  @Override
  public Optional<Size> memoryCurrent(Path cgroup) {
    return size(cgroup.resolve("memory.usage_in_bytes"));
  }

  @Override
  public Optional<Size> memoryPeak(Path cgroup) {
    return size(cgroup.resolve("memory.max_usage_in_bytes"));
  }

  @Override
  public long oomKills(Path cgroup) {
    return kernel.field(cgroup.resolve("memory.oom_control"), "oom_kill").orElse(0);
  }

  @Override
  public long limitHits(Path cgroup) {
    return Long.parseLong(kernel.read(cgroup.resolve("memory.failcnt")).orElse("0"))
        + Long.parseLong(kernel.read(cgroup.resolve("memory.memsw.failcnt")).orElse("0"));
  }

  @Override
  public Optional<IdSet> cpus(Path cgroup) {
    return kernel.read(cgroup.resolve("cpuset.cpus")).map(IdSet::parse);
  }

  @Override
  public void setCpus(Path cgroup, IdSet cpus) {
    writeIfDifferent(cgroup.resolve("cpuset.cpus"), cpus.toString());
  }

  // v1 takes a CPU or memory node that goes offline out of every cpuset, and never puts it back.
  @Override
  public void followParentsCpuset(Path cgroup) {
    for (String file : List.of("cpuset.mems", "cpuset.cpus")) {
      writeIfDifferent(cgroup.resolve(file), kernel.read(parent(cgroup).resolve(file)).orElse(""));
    }
  }

  @Override
  public void setFrozen(Path cgroup, boolean frozen) {
    kernel.write(cgroup.resolve("freezer.state"), frozen ? "FROZEN" : "THAWED");
  }

  @Override
  public boolean isFrozen(Path cgroup) {
    return kernel.read(cgroup.resolve("freezer.state")).orElse("").equals("FROZEN");
  }
}

package org.stepfence.proctrack.cgroup;

import java.nio.file.Path;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import org.stepfence.api.IdSet;
import org.stepfence.api.NodeFault;
import org.stepfence.api.Size;
import org.stepfence.proctrack.kernel.Kernel;

final class CgroupsV2 extends Cgroups {
  private static final String SWAP = "memory.swap.max";
  private static final String OOM_GROUP = "memory.oom.group";

  CgroupsV2(Kernel kernel, Map<Controller, Mount> mounts) {
    super(kernel, mounts);
  }

  @Override
  public void create(Path cgroup, Set<Controller> controllers) {
    enable(parent(cgroup), controllers);
    if (!kernel.exists(cgroup)) {
      kernel.mkdir(cgroup);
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

  @Override
  public boolean offers(Path cgroup, Controller controller) {
    return lacking(cgroup.resolve("cgroup.controllers"), Set.of(controller)).isEmpty();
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

  @Override
  public Optional<Size> memoryLimit(Path cgroup) {
    return size(cgroup.resolve("memory.max"));
  }

  @Override
  public void setMemoryLimit(Path cgroup, Optional<Size> limit) {
    kernel.write(
        cgroup.resolve("memory.max"), limit.isEmpty() ? "max" : Long.toString(limit.get().bytes()));
  }

  @Override
  public Optional<Size> swapLimit(Path cgroup) {
    return size(cgroup.resolve(SWAP));
  }

  @Override
  public void tightenSwap(Path cgroup, Size swap) {
    if (accountsSwap(cgroup) && isAbove(swapLimit(cgroup), swap)) {
      kernel.write(cgroup.resolve(SWAP), Long.toString(swap.bytes()));
    }
  }

  @Override
  public boolean accountsSwap(Path cgroup) {
    return kernel.exists(cgroup.resolve(SWAP));
  }

  @Override
  public void protect(Path cgroup, Size size) {
    kernel.write(cgroup.resolve("memory.low"), Long.toString(size.bytes()));
  }

  @Override
  public void killTogether(Path cgroup) {
    if (kernel.exists(cgroup.resolve(OOM_GROUP))) {
      kernel.write(cgroup.resolve(OOM_GROUP), "1");
    }
  }

  @Override
  public boolean killsTogether(Path cgroup) {
    return kernel.read(cgroup.resolve(OOM_GROUP)).orElse("").equals("1");
  }

  @Override
  public Optional<Size> memoryCurrent(Path cgroup) {
    return size(cgroup.resolve("memory.current"));
  }

  @Override
  public Optional<Size> memoryPeak(Path cgroup) {
    return size(cgroup.resolve("memory.peak"));
  }

  @Override
  public long oomKills(Path cgroup) {
    return kernel.field(cgroup.resolve("memory.events"), "oom_kill").orElse(0);
  }

  @Override
  public long limitHits(Path cgroup) {
    return kernel.field(cgroup.resolve("memory.events.local"), "oom").orElse(0);
  }

  @Override
  public Optional<IdSet> cpus(Path cgroup) {
    return kernel.read(cgroup.resolve("cpuset.cpus.effective")).map(IdSet::parse);
  }

  @Override
  public void setCpus(Path cgroup, IdSet cpus) {
    writeIfDifferent(cgroup.resolve("cpuset.cpus"), cpus.toString());
    if (kernel.read(cgroup.resolve("cpuset.mems")).orElse("").isEmpty()) {
      kernel.write(
          cgroup.resolve("cpuset.mems"),
          kernel.read(parent(cgroup).resolve("cpuset.mems.effective")).orElse(""));
    }
  }

  @Override
  public void followParentsCpuset(Path cgroup) {}

  @Override
  public void setFrozen(Path cgroup, boolean frozen) {
    kernel.write(cgroup.resolve("cgroup.freeze"), frozen ? "1" : "0");
  }

  @Override
  public boolean isFrozen(Path cgroup) {
    return kernel.field(cgroup.resolve("cgroup.events"), "frozen").orElse(0) == 1;
  }
}

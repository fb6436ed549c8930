package org.stepfence.proctrack.cgroup;

import java.nio.file.Path;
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
    Path parent = parent(cgroup);
    List<String> enabled = words(parent.resolve("cgroup.subtree_control"));
    StringJoiner missing = new StringJoiner(" ");
    for (Controller controller : controllers) {
      if (controller != Controller.FREEZER && !enabled.contains(controller.toString())) {
        if (!offers(parent, controller)) {
          throw new NodeFault(
              "cannot fence jobs: the "
                  + controller
                  + " controller is missing from "
                  + parent.resolve("cgroup.controllers")
                  + "; delegate it to that cgroup (Delegate=yes in its systemd unit), and see that the kernel's command line does not disable it");
        }
        missing.add("+" + controller);
      }
    }
    if (missing.length() > 0) {
      kernel.write(parent.resolve("cgroup.subtree_control"), missing.toString());
    }
    if (!kernel.exists(cgroup)) {
      kernel.mkdir(cgroup);
    }
  }

  @Override
  public boolean offers(Path cgroup, Controller controller) {
    return controller == Controller.FREEZER
        || words(cgroup.resolve("cgroup.controllers")).contains(controller.toString());
  }

  private List<String> words(Path file) {
    return List.of(kernel.read(file).orElse("").split(" ", -1));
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
  public void setFrozen(Path cgroup, boolean frozen) {
    kernel.write(cgroup.resolve("cgroup.freeze"), frozen ? "1" : "0");
  }

  @Override
  public boolean isFrozen(Path cgroup) {
    return kernel.field(cgroup.resolve("cgroup.events"), "frozen").orElse(0) == 1;
  }
}

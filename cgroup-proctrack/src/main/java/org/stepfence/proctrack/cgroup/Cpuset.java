package org.stepfence.proctrack.cgroup;

import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.stepfence.api.IdSet;
import org.stepfence.proctrack.kernel.Kernel;

/**
 * The cpuset controller. It writes no value that is there already, since that would reset the
 * binding of the cgroup's tasks on older kernels.
 */
record Cpuset(Kernel kernel, boolean v2) {
  private static final String CPUS = "cpuset.cpus";
  private static final String MEMS = "cpuset.mems";

  /** The CPUs that the cgroup really has. */
  Optional<IdSet> cpus(Path cgroup) {
    return kernel.read(effective(cgroup, CPUS)).map(IdSet::parse);
  }

  /** Gives a cgroup these CPUs, and its parent's memory nodes. */
  void setCpus(Path cgroup, IdSet cpus) {
    Cgroups.writeIfDifferent(kernel, cgroup.resolve(CPUS), cpus.toString());
    if (v2) {
      inheritIfEmpty(cgroup, MEMS);
    }
  }

  /** Takes from a cgroup the CPUs that are not among these, unless that would leave it none. */
  void narrow(Path cgroup, IdSet cpus) {
    IdSet now = cpus(cgroup).orElse(cpus);
    if (!cpus.containsAll(now) && !now.intersection(cpus).isEmpty()) {
      setCpus(cgroup, now.intersection(cpus));
    }
  }

  /**
   * v1 takes a CPU or memory node that goes offline out of every cpuset, and never puts it back.
   */
  void followParent(Path cgroup) {
    for (String file : v2 ? List.<String>of() : List.of(MEMS, CPUS)) {
      Cgroups.writeIfDifferent(kernel, cgroup.resolve(file), ofParent(cgroup, file));
    }
  }

  /**
   * A new v1 cpuset is empty and takes no process; so is one whose creator died before filling it.
   */
  void fill(Path cgroup) {
    inheritIfEmpty(cgroup, MEMS);
    inheritIfEmpty(cgroup, CPUS);
  }

  private void inheritIfEmpty(Path cgroup, String file) {
    if (kernel.text(cgroup.resolve(file)).isEmpty()) {
      kernel.write(cgroup.resolve(file), ofParent(cgroup, file));
    }
  }

  private String ofParent(Path cgroup, String file) {
    return kernel.text(effective(Cgroups.parent(cgroup), file));
  }

  private Path effective(Path cgroup, String file) {
    return cgroup.resolve(v2 ? file + ".effective" : file);
  }
}

package org.stepfence.proctrack.cgroup;

import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.stepfence.api.NodeFault;
import org.stepfence.proctrack.kernel.Kernel;
import org.stepfence.proctrack.kernel.Proc;

/** The cgroup file systems. They are looked for on first use, as {@code Enforce=no} needs none. */
public final class Mounts {
  private final Kernel kernel;
  private @Nullable Cgroups cgroups;
  private boolean lackedCgroups;

  public Mounts(Kernel kernel) {
    this.kernel = kernel;
  }

  public Proc proc() {
    return new Proc(kernel);
  }

  /** Throws {@link NodeFault} if none are mounted. */
  public synchronized Cgroups cgroups() {
    if (cgroups == null) {
      cgroups = Cgroups.detect(kernel);
    }
    return cgroups;
  }

  /** For {@code Enforce=no}. A machine that has none is not searched again for each step. */
  public synchronized Optional<Cgroups> cgroupsIfAny() {
    try {
      return cgroups == null && lackedCgroups ? Optional.empty() : Optional.of(cgroups());
    } catch (NodeFault none) {
      lackedCgroups = true;
      return Optional.empty();
    }
  }

  /**
   * A service outlives an admin's mount or umount. The table of mounts is too long to read always.
   */
  public synchronized Cgroups cgroupsWith(Set<Controller> wanted) {
    if (cgroups != null && !cgroups.isMountedStill(wanted)) {
      cgroups = null;
    }
    return cgroups();
  }
}

package org.stepfence.proctrack.cgroup;

import java.nio.file.Path;
import org.stepfence.proctrack.kernel.Kernel;

/** The freezer: a controller on v1, and a part of every cgroup on v2. */
public final class Freezer {
  private final Kernel kernel;
  private final boolean v2;

  Freezer(Kernel kernel, boolean v2) {
    this.kernel = kernel;
    this.v2 = v2;
  }

  /** Asks for a freeze or thaw; a freeze takes a while. */
  public void setFrozen(Path cgroup, boolean frozen) {
    if (v2) {
      kernel.write(cgroup.resolve("cgroup.freeze"), frozen ? "1" : "0");
    } else {
      kernel.write(cgroup.resolve("freezer.state"), frozen ? "FROZEN" : "THAWED");
    }
  }

  public boolean isFrozen(Path cgroup) {
    return v2
        ? kernel.field(stateFile(cgroup), "frozen").orElse(0) == 1
        : kernel.read(stateFile(cgroup)).orElse("").equals("FROZEN");
  }

  public Path stateFile(Path cgroup) {
    return cgroup.resolve(v2 ? "cgroup.events" : "freezer.state");
  }
}

package org.stepfence.lab;

import org.junit.jupiter.api.Tag;

/** A test that needs no cgroup: it runs at full speed, with {@code Enforce=no}. */
@Tag("native")
public abstract class NativeCase extends ClusterCase {
  /** For a hook that fails. srun 22.05 says so, but may exit 0, whatever the plugin. */
  protected void expectAFailedLaunch() {
    Result step = cluster.alice("srun touch ran").prints("launch failed");
    if (!Lab.oldSlurm()) {
      step.fails();
    }
  }
}

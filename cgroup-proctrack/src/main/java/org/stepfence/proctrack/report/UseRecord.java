package org.stepfence.proctrack.report;

import org.stepfence.api.Size;
import org.stepfence.proctrack.cgroup.MemoryUse;

/**
 * What memory held at one moment.
 *
 * @param sampled whether it is from a look of ours, rather than the kernel's own at the kill
 */
public record UseRecord(long programBytes, long sharedBytes, long cacheBytes, boolean sampled) {
  public static UseRecord of(MemoryUse use, boolean sampled) {
    return new UseRecord(use.program().bytes(), use.shared().bytes(), use.cache().bytes(), sampled);
  }

  /** It leaves out the kinds of which there was next to nothing. */
  String text() {
    return new Size(programBytes)
        + " program memory"
        + (sharedBytes < 1 << 20 ? "" : ", " + new Size(sharedBytes) + " shared memory or tmpfs")
        + (cacheBytes < 1 << 20 ? "" : ", " + new Size(cacheBytes) + " file cache");
  }
}

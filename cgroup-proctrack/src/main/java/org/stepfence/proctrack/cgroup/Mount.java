package org.stepfence.proctrack.cgroup;

import java.nio.file.Path;

/**
 * A mounted hierarchy.
 *
 * @param root the cgroup that is mounted, which in a container need not be the top one
 */
public record Mount(Path point, Path root) {
  /** The folder of a cgroup as {@code /proc/PID/cgroup} and the kernel's log name it. */
  public Path folderOf(String name) {
    Path cgroup = Path.of(name);
    return point.resolve((cgroup.startsWith(root) ? root : cgroup.getRoot()).relativize(cgroup));
  }
}

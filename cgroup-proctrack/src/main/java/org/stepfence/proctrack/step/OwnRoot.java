package org.stepfence.proctrack.step;

import java.nio.file.Path;
import java.util.Optional;
import org.stepfence.api.NodeFault;
import org.stepfence.proctrack.cgroup.Cgroups;
import org.stepfence.proctrack.cgroup.Controller;
import org.stepfence.proctrack.config.JobSettings;
import org.stepfence.proctrack.config.Setting;

/** Where our own tree starts. */
public final class OwnRoot {
  /** The delegated unit that keeps systemd's hands off our v2 tree. */
  public static final String UNIT = "stepfence-jobs.service";

  private static final String FOLDER = "stepfence";

  private OwnRoot() {}

  /** The root in one hierarchy, whether or not it exists. */
  public static Path of(Cgroups cgroups, Controller controller, JobSettings settings, String node) {
    Path mount = cgroups.mount(controller).point();
    Optional<String> chosen = settings.get(Setting.CGROUP_ROOT);
    if (chosen.isPresent()) {
      return mount.resolve(chosen.get().replace("%n", node));
    }
    return (needsUnit(cgroups) ? unit(cgroups) : mount.resolve(FOLDER)).resolve(node);
  }

  /** Whether we chose a v1 root ourselves, so that no admin has set its cpuset. */
  static boolean isDefaultOnV1(Cgroups cgroups, Path root) {
    return Cgroups.parent(root).equals(cgroups.mount(Controller.CPUSET).point().resolve(FOLDER));
  }

  /** Throws {@link NodeFault} if the root should lie below the unit, and that is not running. */
  public static void requireUnit(Cgroups cgroups, JobSettings settings, String node) {
    if (settings.get(Setting.CGROUP_ROOT).isEmpty()
        && needsUnit(cgroups)
        && !cgroups.kernel().exists(unit(cgroups))) {
      throw new NodeFault(
          "cannot fence jobs: "
              + unit(cgroups)
              + " is missing; run 'systemctl enable --now "
              + UNIT
              + "', or set CgroupRoot");
    }
  }

  /** Whether systemd manages the v2 tree, so that ours must lie in a delegated unit. */
  public static boolean needsUnit(Cgroups cgroups) {
    return cgroups.isV2() && cgroups.kernel().exists(Path.of("/run/systemd/system"));
  }

  /** Whether a cgroup is one of systemd's, in which only systemd turns controllers on. */
  public static boolean isSystemds(Path cgroup) {
    String name = cgroup.toString();
    return name.endsWith(".service") || name.endsWith(".scope") || name.endsWith(".slice");
  }

  private static Path unit(Cgroups cgroups) {
    return cgroups.mount(Controller.MEMORY).point().resolve("system.slice").resolve(UNIT);
  }
}

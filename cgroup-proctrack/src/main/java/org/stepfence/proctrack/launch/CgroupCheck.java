package org.stepfence.proctrack.launch;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.stepfence.api.NodeFault;
import org.stepfence.api.Size;
import org.stepfence.proctrack.cgroup.Cgroups;
import org.stepfence.proctrack.cgroup.Controller;
import org.stepfence.proctrack.config.NodeRules;
import org.stepfence.proctrack.config.Setting;

/** Whether the kernel has the controllers that we need, and passes them down to the tree. */
public final class CgroupCheck {
  /**
   * Errors and warnings give the cause and then the fix.
   *
   * @param accountsSwap empty while no memory cgroup exists to show it
   */
  public record Report(
      List<String> working,
      List<String> errors,
      List<String> warnings,
      Size swap,
      Optional<Boolean> accountsSwap) {}

  private final Cgroups cgroups;
  private final NodeRules rules;
  private final List<String> working = new ArrayList<>();
  private final List<String> errors = new ArrayList<>();
  private final List<String> warnings = new ArrayList<>();

  public CgroupCheck(Cgroups cgroups, NodeRules rules) {
    this.cgroups = cgroups;
    this.rules = rules;
  }

  public Report run(Optional<String> slurmsSlice) {
    Path top = cgroups.top(Controller.MEMORY);
    for (Controller controller : needed()) {
      if (!cgroups.offers(top, controller)) {
        missing(
            controller,
            "this machine",
            cgroups.isV2()
                ? "see that the kernel's command line does not disable it"
                : "mount it on /sys/fs/cgroup/" + controller);
      }
    }
    if (errors.isEmpty() && cgroups.isReadOnly()) {
      errors.add(top + " is read-only; mount it writable, or set Enforce=no");
    }
    if (errors.isEmpty()) {
      working.add(
          (cgroups.isV2() ? "v2" : "v1")
              + " with "
              + needed().stream().map(Controller::toString).collect(Collectors.joining(", ")));
      slurmsSlice.ifPresentOrElse(slice -> slurmsScope(top.resolve(slice)), () -> ownRoot(top));
    }
    Size swap = cgroups.proc().totalSwap();
    return new Report(working, errors, warnings, swap, accountsSwap(top));
  }

  private List<Controller> needed() {
    return rules.cases().stream()
        .flatMap(job -> Locator.controllers(job).stream())
        .distinct()
        .sorted()
        .toList();
  }

  private void missing(Controller controller, Object where, String fix) {
    String need =
        switch (controller) {
          case MEMORY, FREEZER -> "; ";
          case CPUSET ->
              ", which confines jobs to their cores; set ConstrainCores=no in plugin.conf, or ";
          case PIDS -> ", which " + rules.maxProcesses().orElseThrow() + " needs; remove that, or ";
        };
    errors.add(where + " lacks the " + controller + " controller" + need + fix);
  }

  private void slurmsScope(Path slice) {
    for (Path scope : cgroups.children(slice)) {
      if (cgroups.isV2() && scope.toString().endsWith("slurmstepd.scope")) {
        requireControllers(scope, "set Delegate=yes in slurmd's unit, and restart slurmd");
      }
    }
  }

  private void requireControllers(Path cgroup, String fix) {
    needed().stream()
        .filter(controller -> !cgroups.offers(cgroup, controller))
        .forEach(controller -> missing(controller, cgroup, fix));
  }

  private void ownRoot(Path top) {
    OwnTree own = new OwnTree(cgroups, rules.common(), rules.node());
    try {
      own.requireUnit();
    } catch (NodeFault e) {
      errors.add(String.valueOf(e.getMessage()));
      return;
    }
    Path root = own.root(Controller.MEMORY);
    if (cgroups.isV2()) {
      delegation(top, root, own);
    }
    if (errors.isEmpty() && warnings.isEmpty()) {
      working.add("jobs go below " + root);
    }
  }

  /** A launch turns controllers on from the nearest unit of systemd's, or else from the top. */
  private void delegation(Path top, Path root, OwnTree own) {
    Path owner = root;
    for (; ; owner = Cgroups.parent(owner)) {
      // Only the machine's top cgroup, which has no type, may hold processes and pass controllers
      // on.
      if (cgroups.kernel().exists(owner.resolve("cgroup.type"))
          && !cgroups.kernel().text(owner.resolve("cgroup.procs")).isEmpty()) {
        errors.add(
            owner
                + " holds processes, so it cannot pass controllers down to jobs; move them to a child of it, or set another CgroupRoot");
        return;
      }
      if (owner.equals(top) || (Cgroups.isSystemds(owner) && cgroups.exists(owner))) {
        break;
      }
    }
    requireControllers(owner, "delegate it with Delegate=yes in that systemd unit");
    if (own.needsUnit() && !owner.toString().matches(".*\\.(service|scope)")) {
      warnings.add(
          own.settings().origin(Setting.CGROUP_ROOT)
              + " is in no delegated unit, so systemd may turn its controllers off; remove it, or choose a cgroup below a unit with Delegate=yes");
    }
  }

  // The top cgroup of v2 has no files of its own for memory.
  private Optional<Boolean> accountsSwap(Path top) {
    return Stream.concat(Stream.of(top), cgroups.children(top).stream())
        .filter(cgroup -> cgroups.memory().current(cgroup).isPresent())
        .map(cgroups.memory()::accountsSwap)
        .reduce(Boolean::logicalOr);
  }
}

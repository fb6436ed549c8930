package org.stepfence.cli.check;

import static org.stepfence.cli.check.Finding.Topic.CGROUPS;
import static org.stepfence.cli.check.Finding.Topic.SWAP;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.stepfence.api.NodeFault;
import org.stepfence.api.Size;
import org.stepfence.cli.slurm.NodeRules;
import org.stepfence.cli.slurm.SlurmConf;
import org.stepfence.cli.slurm.SlurmFiles;
import org.stepfence.proctrack.cgroup.Cgroups;
import org.stepfence.proctrack.cgroup.Controller;
import org.stepfence.proctrack.config.Setting;
import org.stepfence.proctrack.step.OwnTree;

/** Whether the kernel has the controllers that we need, and passes them down to the tree. */
record CgroupCheck(Cgroups cgroups, NodeRules rules) {
  List<Finding> findings(SlurmFiles slurm) {
    List<Finding> findings = new ArrayList<>();
    Path top = cgroups.top(Controller.MEMORY);
    for (Controller controller : needed()) {
      if (!cgroups.offers(top, controller)) {
        findings.add(
            missing(
                controller,
                "this machine",
                cgroups.isV2()
                    ? "see that the kernel's command line does not disable it"
                    : "mount it on /sys/fs/cgroup/" + controller));
      }
    }
    if (findings.isEmpty() && isReadOnly(top)) {
      findings.add(CGROUPS.error(top + " is read-only; mount it writable, or set Enforce=no"));
    }
    if (findings.isEmpty()) {
      findings.add(
          CGROUPS.ok(
              (cgroups.isV2() ? "v2" : "v1")
                  + " with "
                  + needed().stream().map(Controller::toString).collect(Collectors.joining(", "))));
      findings.addAll(
          slurm.placement().holdsMemory(cgroups.isV2())
              ? slurmsScope(top, slurm.cgroupConf())
              : ownRoot(top));
    }
    findings.add(swap(top));
    return findings;
  }

  private List<Controller> needed() {
    return Stream.of(Controller.values())
        .filter(
            controller ->
                switch (controller) {
                  case MEMORY, FREEZER -> true;
                  case CPUSET -> rules.some(job -> job.get(Setting.CONSTRAIN_CORES));
                  case PIDS -> rules.maxProcesses().isPresent();
                })
        .toList();
  }

  private Finding missing(Controller controller, Object where, String fix) {
    String need =
        switch (controller) {
          case MEMORY, FREEZER -> "; ";
          case CPUSET ->
              ", which confines jobs to their cores; set ConstrainCores=no in plugin.conf, or ";
          case PIDS -> ", which " + rules.maxProcesses().orElseThrow() + " needs; remove that, or ";
        };
    return CGROUPS.error(where + " lacks the " + controller + " controller" + need + fix);
  }

  private boolean isReadOnly(Path top) {
    return text(Path.of("/proc/self/mountinfo"))
        .lines()
        .map(line -> line.split(" ", -1))
        .filter(fields -> fields.length > 5 && fields[4].equals(top.toString()))
        .reduce((covered, visible) -> visible)
        .filter(fields -> fields[5].startsWith("ro"))
        .isPresent();
  }

  private List<Finding> slurmsScope(Path top, SlurmConf cgroupConf) {
    return cgroups
        .children(top.resolve(cgroupConf.value("CgroupSlice").orElse("system.slice")))
        .stream()
        .filter(scope -> cgroups.isV2() && scope.toString().endsWith("slurmstepd.scope"))
        .flatMap(
            scope ->
                undelegated(scope, "set Delegate=yes in slurmd's unit, and restart slurmd")
                    .stream())
        .toList();
  }

  private List<Finding> undelegated(Path cgroup, String fix) {
    return needed().stream()
        .filter(controller -> !cgroups.offers(cgroup, controller))
        .map(controller -> missing(controller, cgroup, fix))
        .toList();
  }

  private List<Finding> ownRoot(Path top) {
    OwnTree own = new OwnTree(cgroups, rules.common(), rules.node());
    try {
      own.requireUnit();
    } catch (NodeFault e) {
      return List.of(CGROUPS.error(String.valueOf(e.getMessage())));
    }
    Path root = own.root(Controller.MEMORY);
    List<Finding> faults = cgroups.isV2() ? delegation(top, root, own) : List.of();
    return faults.isEmpty() ? List.of(CGROUPS.ok("jobs go below " + root)) : faults;
  }

  /** A launch turns controllers on from the nearest unit of systemd's, or else from the top. */
  private List<Finding> delegation(Path top, Path root, OwnTree own) {
    Path owner = root;
    for (; ; owner = Cgroups.parent(owner)) {
      // Only the machine's top cgroup, which has no type, may hold processes and pass controllers
      // on.
      if (cgroups.kernel().exists(owner.resolve("cgroup.type"))
          && !text(owner.resolve("cgroup.procs")).isEmpty()) {
        return List.of(
            CGROUPS.error(
                owner
                    + " holds processes, so it cannot pass controllers down to jobs; move them to a child of it, or set another CgroupRoot"));
      }
      if (owner.equals(top) || (OwnTree.isSystemds(owner) && cgroups.exists(owner))) {
        break;
      }
    }
    List<Finding> findings =
        new ArrayList<>(undelegated(owner, "delegate it with Delegate=yes in that systemd unit"));
    if (own.needsUnit() && !owner.toString().matches(".*\\.(service|scope)")) {
      findings.add(
          CGROUPS.warning(
              own.settings().origin(Setting.CGROUP_ROOT)
                  + " is in no delegated unit, so systemd may turn its controllers off; remove it, or choose a cgroup below a unit with Delegate=yes"));
    }
    return findings;
  }

  private Finding swap(Path top) {
    long kibibytes = cgroups.kernel().field(Path.of("/proc/meminfo"), "SwapTotal:").orElse(0);
    if (kibibytes == 0) {
      return SWAP.ok("off");
    }
    // The top cgroup of v2 has no files of its own for memory.
    List<Path> samples =
        Stream.concat(Stream.of(top), cgroups.children(top).stream())
            .filter(cgroup -> cgroups.memory().current(cgroup).isPresent())
            .toList();
    if (samples.isEmpty()) {
      return SWAP.skipped(
          "swap is on, and no memory cgroup exists yet to show whether it is accounted");
    }
    Size size = new Size(kibibytes * 1024);
    return samples.stream().anyMatch(cgroups.memory()::accountsSwap)
        ? SWAP.ok(size + ", accounted")
        : SWAP.warning(
            size
                + " of swap is on but not accounted, so SwapCap cannot hold; boot with swapaccount=1, or turn swap off");
  }

  private String text(Path file) {
    return cgroups.kernel().read(file).orElse("");
  }
}

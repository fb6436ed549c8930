package org.stepfence.cli.check;

import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.stepfence.api.NodeFault;
import org.stepfence.api.Size;
import org.stepfence.bridge.config.LastGoodConfigs;
import org.stepfence.cli.check.Finding.Topic;
import org.stepfence.cli.slurm.SiteConfig;
import org.stepfence.cli.slurm.SlurmFiles;
import org.stepfence.proctrack.Node;
import org.stepfence.proctrack.config.NodeRules;
import org.stepfence.proctrack.config.RuleSet;
import org.stepfence.proctrack.config.Setting;
import org.stepfence.proctrack.kernel.KernelException;
import org.stepfence.proctrack.launch.CgroupCheck;

/** Runs the checks in order, each with what the earlier ones have learnt. */
public record Checker(
    Node machine,
    SlurmFiles slurm,
    Accounts accounts,
    Installation installation,
    long uid,
    SiteConfig config) {
  /**
   * Where stepfence's files are.
   *
   * @param home holds bin and lib
   * @param state holds the service's socket
   */
  public record Installation(Path home, Path state, LastGoodConfigs lastGoodConfigs) {}

  /** The config alone, wherever it lies. */
  public List<Finding> draft() {
    Findings found = new Findings(Topic.CONFIG);
    configCheck(found).draft(uid);
    return found.all();
  }

  private ConfigCheck configCheck(Findings found) {
    return new ConfigCheck(found, config, accounts, slurm.conf(), machine.ram());
  }

  /** The config and the node, or each of this machine's nodes. */
  public List<Finding> node(Optional<String> name) {
    Findings found = new Findings(Topic.SLURM);
    ConfigCheck.Result loaded = configCheck(found.about(Topic.CONFIG)).installed(uid);
    if (slurm.paths().conf().isEmpty()) {
      found.error(
          "found no slurm.conf; set SLURM_CONF, start slurmd if it is configless, or check the config alone with --config-only");
    } else {
      for (String problem : slurm.problems()) {
        found.error(problem + "; mend the file, or SLURM_CONF if that names the wrong one");
      }
      found.okUnlessFound(slurm.paths().conf().get().toString());
      PlugstackCheck.run(found.about(Topic.PLUGSTACK), slurm.plugstack(), slurm.conf());
      HookCheck.besideOtherPlugins(
          found.about(Topic.PLUGSTACK), slurm.plugstack(), loaded.plugins());
      ShimCheck.run(found.about(Topic.SHIM), slurm, installation.home());
    }
    JvmCheck.run(found.about(Topic.JVM), installation.home(), slurm.plugstack().argument("jvm"));
    Path socket = installation.state().resolve("service.sock");
    String host = slurm.plugstack().argument("host").orElse("auto");
    boolean ownJvms =
        ServiceCheck.run(found.about(Topic.SERVICE), socket, uid, host, ServiceCheck.PATIENCE);
    boolean removes =
        loaded.rules().stream()
            .flatMap(rules -> rules.uses(Setting.LEFTOVERS).stream())
            .anyMatch(line -> line.value() == Setting.LeftoverPolicy.REMOVE);
    StateCheck.run(found.about(Topic.STATE), machine, installation.state(), uid, removes);
    if (slurm.paths().conf().isEmpty() || loaded.rules().isEmpty()) {
      found
          .about(Topic.TREE)
          .skipped("the cgroup checks need slurm.conf and a config without errors");
      return found.all();
    }
    RuleSet rules = loaded.rules().get();
    new SettingsCheck(found, slurm.conf(), rules).run(slurm.schedulesMemory(), ownJvms);
    PrivacyCheck.run(found, rules, slurm, installation.home());
    HookCheck.ofJobs(found, slurm.conf(), loaded.plugins());
    for (String node : name.map(List::of).orElseGet(() -> machine.names(slurm.conf()::nodesOn))) {
      found.all().addAll(onNode(rules, rules.casesOn(node), ownJvms));
    }
    return found.all();
  }

  private List<Finding> onNode(RuleSet rules, NodeRules onNode, boolean ownJvms) {
    Findings found = new Findings(Topic.CGROUPS);
    boolean v2 = true; // The best guess while no cgroups are mounted.
    try {
      v2 = machine.isV2();
      new TreeCheck(found.about(Topic.TREE), slurm, v2, rules).run(onNode, ownJvms);
      String slice = slurm.cgroupConf().value("CgroupSlice").orElse("system.slice");
      CgroupCheck.Report report =
          machine.checkCgroups(
              onNode, slurm.placement().holdsMemory(v2) ? Optional.of(slice) : Optional.empty());
      report.working().forEach(found::ok);
      report.errors().forEach(found::error);
      report.warnings().forEach(found::warning);
      swap(found.about(Topic.SWAP), report.swap(), report.accountsSwap());
    } catch (NodeFault | KernelException e) {
      found.error(String.valueOf(e.getMessage()));
    }
    new LimitsCheck(found.about(Topic.LIMITS), slurm, onNode).run(v2, machine.cores());
    return onNode.some(job -> job.get(Setting.ENFORCE))
        ? found.all()
        : found.all().stream().map(Finding::onceEnforced).toList();
  }

  private static void swap(Findings found, Size size, Optional<Boolean> accounted) {
    if (size.bytes() == 0) {
      found.ok("off");
    } else if (accounted.isEmpty()) {
      found.skipped("swap is on, and no memory cgroup exists yet to show whether it is accounted");
    } else if (accounted.get()) {
      found.ok(size + ", accounted");
    } else {
      found.warning(
          size
              + " of swap is on but not accounted, so SwapCap cannot hold; boot with swapaccount=1, or turn swap off");
    }
  }
}

package org.stepfence.cli.check;

import static org.stepfence.cli.check.Finding.Topic.CGROUPS;
import static org.stepfence.cli.check.Finding.Topic.CONFIG;
import static org.stepfence.cli.check.Finding.Topic.SLURM;
import static org.stepfence.cli.check.Finding.Topic.TREE;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.stepfence.api.NodeFault;
import org.stepfence.api.Size;
import org.stepfence.bridge.config.Trust;
import org.stepfence.bridge.loading.Declaration;
import org.stepfence.bridge.loading.SitePlugin;
import org.stepfence.cli.slurm.SiteConfig;
import org.stepfence.cli.slurm.SlurmFiles;
import org.stepfence.cli.slurm.Slurmdbd;
import org.stepfence.proctrack.Node;
import org.stepfence.proctrack.config.NodeRules;
import org.stepfence.proctrack.config.RuleSet;
import org.stepfence.proctrack.config.Setting;
import org.stepfence.proctrack.kernel.KernelException;
import org.stepfence.proctrack.launch.CgroupCheck;
import org.stepfence.spi.ConfigException;

/** Runs the checks in order, each with what the earlier ones have learnt. */
public final class Checker {
  private final Node machine;
  private final Installation installation;
  private final long uid;
  private final SlurmFiles slurm;
  private final ConfigCheck configCheck;

  public Checker(
      Node machine,
      SlurmFiles slurm,
      Accounts accounts,
      Installation installation,
      long uid,
      Optional<Path> configFile) {
    this.machine = machine;
    this.slurm = slurm;
    this.installation = installation;
    this.uid = uid;
    this.configCheck =
        new ConfigCheck(SiteConfig.find(slurm, configFile), accounts, slurm.conf(), machine.ram());
  }

  /** The config alone, wherever it lies. */
  public List<Finding> draft() {
    return configCheck.draft(uid).findings();
  }

  /** The config and the node, or each of this machine's nodes. */
  public List<Finding> node(Optional<String> name) {
    ConfigCheck.Result config = configCheck.installed(uid);
    List<Finding> findings = new ArrayList<>(config.findings());
    findings.addAll(slurmFiles());
    List<Declaration> plugins = config.plugins().stream().map(SitePlugin::declaration).toList();
    if (slurm.plugstack().isPresent()) {
      findings.addAll(PlugstackCheck.of(slurm.plugstack().get(), slurm.conf()));
      findings.addAll(NamespaceCheck.of(slurm.plugstack().get(), plugins));
    }
    if (slurm.paths().conf().isPresent()) {
      findings.add(ShimCheck.of(slurm, installation.home()));
    }
    findings.addAll(
        new JvmCheck(installation).of(slurm.entry().flatMap(entry -> entry.argument("jvm"))));
    ServiceCheck service = ServiceCheck.probe(installation.state(), uid, slurm.entry());
    findings.add(service.finding());
    findings.addAll(StateCheck.of(machine, installation.state(), uid));
    if (slurm.paths().conf().isEmpty() || config.rules().isEmpty()) {
      findings.add(TREE.skipped("the cgroup checks need slurm.conf and a config without errors"));
      return findings;
    }
    RuleSet rules = config.rules().get();
    findings.addAll(
        new SettingsCheck(slurm.conf(), slurm.schedulesMemory(), rules, service).findings());
    PrivacyCheck.of(rules, slurm.conf(), new Slurmdbd(slurm.paths(), installation.home())::settings)
        .ifPresent(findings::add);
    JobHookCheck.of(plugins, slurm.conf()).ifPresent(findings::add);
    for (String node : name.map(List::of).orElseGet(() -> machine.names(slurm.conf()::nodesOn))) {
      try {
        findings.addAll(onNode(rules, configCheck.config().rulesOn(node, Trust.ANYONE), service));
      } catch (ConfigException editedMeanwhile) {
        editedMeanwhile.problems().forEach(problem -> findings.add(CONFIG.error(problem)));
      }
    }
    return findings;
  }

  private List<Finding> slurmFiles() {
    if (slurm.paths().conf().isEmpty()) {
      return List.of(
          SLURM.error(
              "found no slurm.conf; set SLURM_CONF, start slurmd if it is configless, or check the config alone with --config-only"));
    }
    return slurm.problems().isEmpty()
        ? List.of(SLURM.ok(slurm.paths().conf().get().toString()))
        : slurm.problems().stream()
            .map(
                problem ->
                    SLURM.error(
                        problem + "; mend the file, or SLURM_CONF if that names the wrong one"))
            .toList();
  }

  private List<Finding> onNode(RuleSet rules, NodeRules onNode, ServiceCheck service) {
    List<Finding> findings = new ArrayList<>();
    boolean v2 = true; // The best guess while no cgroups are mounted.
    try {
      v2 = machine.isV2();
      findings.addAll(
          new TreeCheck(slurm.conf(), slurm.placement(), v2, rules, onNode).findings(service));
      findings.addAll(cgroups(onNode, v2));
    } catch (NodeFault | KernelException e) {
      findings.add(CGROUPS.error(String.valueOf(e.getMessage())));
    }
    findings.addAll(new LimitsCheck(slurm, onNode, v2, Hardware.of(machine.cores())).findings());
    return onNode.some(job -> job.get(Setting.ENFORCE))
        ? findings
        : findings.stream().map(Finding::onceEnforced).toList();
  }

  private List<Finding> cgroups(NodeRules onNode, boolean v2) {
    Optional<String> slurmsSlice =
        slurm.placement().holdsMemory(v2)
            ? Optional.of(slurm.cgroupConf().value("CgroupSlice").orElse("system.slice"))
            : Optional.empty();
    CgroupCheck.Report report = machine.checkCgroups(onNode, slurmsSlice);
    List<Finding> findings = new ArrayList<>();
    report.working().forEach(fact -> findings.add(CGROUPS.ok(fact)));
    report.errors().forEach(fault -> findings.add(CGROUPS.error(fault)));
    report.warnings().forEach(risk -> findings.add(CGROUPS.warning(risk)));
    findings.add(swap(report.swap(), report.accountsSwap()));
    return findings;
  }

  private static Finding swap(Size size, Optional<Boolean> accounted) {
    if (size.bytes() == 0) {
      return Finding.Topic.SWAP.ok("off");
    }
    if (accounted.isEmpty()) {
      return Finding.Topic.SWAP.skipped(
          "swap is on, and no memory cgroup exists yet to show whether it is accounted");
    }
    return accounted.get()
        ? Finding.Topic.SWAP.ok(size + ", accounted")
        : Finding.Topic.SWAP.warning(
            size
                + " of swap is on but not accounted, so SwapCap cannot hold; boot with swapaccount=1, or turn swap off");
  }
}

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
import org.stepfence.bridge.config.Trust;
import org.stepfence.bridge.loading.SitePlugin;
import org.stepfence.cli.slurm.NodeRules;
import org.stepfence.cli.slurm.SiteConfig;
import org.stepfence.cli.slurm.SlurmFiles;
import org.stepfence.cli.status.StatusText;
import org.stepfence.cli.status.Survey;
import org.stepfence.cli.system.Surroundings;
import org.stepfence.proctrack.cgroup.Cgroups;
import org.stepfence.proctrack.config.RuleSet;
import org.stepfence.proctrack.config.Setting;
import org.stepfence.proctrack.kernel.KernelException;
import org.stepfence.spi.ConfigException;

/** Runs the checks in order, each with what the earlier ones have learnt. */
public final class Checker {
  private final Surroundings here;
  private final SlurmFiles slurm;
  private final ConfigCheck configCheck;

  public Checker(Surroundings here, Optional<Path> configFile) {
    this.here = here;
    this.slurm = here.slurm();
    this.configCheck =
        new ConfigCheck(
            SiteConfig.find(slurm, configFile),
            here.accounts(),
            slurm.conf(),
            here.machine().proc().ram());
  }

  /** The config alone, wherever it lies. */
  public Checkup draft() {
    return Checkup.of(configCheck.draft(here.uid()).findings());
  }

  /** The config and the node, or each of this machine's nodes. */
  public Checkup node(Optional<String> name) {
    ConfigCheck.Result config = configCheck.installed();
    List<Finding> findings = new ArrayList<>(config.findings());
    findings.addAll(slurmFiles());
    slurm.plugstack().ifPresent(stack -> findings.addAll(PlugstackCheck.of(stack, slurm.conf())));
    if (slurm.paths().conf().isPresent()) {
      findings.add(ShimCheck.of(slurm, here.installation().home()));
    }
    findings.addAll(
        new JvmCheck(here.installation())
            .of(slurm.entry().flatMap(entry -> entry.argument("jvm"))));
    ServiceCheck service =
        ServiceCheck.probe(here.installation().state(), here.uid(), slurm.entry());
    findings.add(service.finding());
    findings.addAll(StateCheck.of(here.machine(), here.installation().state(), here.uid()));
    if (here.uid() == 0) {
      for (String held : StatusText.leftovers(new Survey(here.machine(), here.accounts()).take())) {
        findings.add(
            Finding.Topic.LEFTOVERS.warning(
                held + "; delete it (see /dev/shm and 'ipcs -m'), or set Leftovers=remove"));
      }
    }
    if (slurm.paths().conf().isEmpty() || config.rules().isEmpty()) {
      findings.add(TREE.skipped("the cgroup checks need slurm.conf and a config without errors"));
      return Checkup.of(findings);
    }
    RuleSet rules = config.rules().get();
    findings.addAll(
        new SettingsCheck(slurm.conf(), slurm.schedulesMemory(), rules, service).findings());
    JobHookCheck.of(config.plugins().stream().map(SitePlugin::declaration).toList(), slurm.conf())
        .ifPresent(findings::add);
    for (String node : name.map(List::of).orElseGet(() -> here.nodeNames(slurm))) {
      try {
        findings.addAll(onNode(rules, configCheck.config().rulesOn(node, Trust.ANYONE), service));
      } catch (ConfigException editedMeanwhile) {
        editedMeanwhile.problems().forEach(problem -> findings.add(CONFIG.error(problem)));
      }
    }
    return Checkup.of(findings);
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
      Cgroups cgroups = here.machine().cgroups();
      v2 = cgroups.isV2();
      findings.addAll(
          new TreeCheck(slurm.conf(), slurm.placement(), v2, rules, onNode).findings(service));
      findings.addAll(new CgroupCheck(cgroups, onNode).findings(slurm));
    } catch (NodeFault | KernelException e) {
      findings.add(CGROUPS.error(String.valueOf(e.getMessage())));
    }
    findings.addAll(
        new LimitsCheck(slurm, onNode, v2, Hardware.read(here.machine().proc().kernel()))
            .findings());
    return onNode.some(job -> job.get(Setting.ENFORCE))
        ? findings
        : findings.stream().map(Finding::onceEnforced).toList();
  }
}

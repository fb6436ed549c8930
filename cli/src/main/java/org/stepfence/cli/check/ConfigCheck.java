package org.stepfence.cli.check;

import static org.stepfence.cli.check.Finding.Topic.CONFIG;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.stepfence.api.Size;
import org.stepfence.bridge.config.Trust;
import org.stepfence.bridge.loading.Site;
import org.stepfence.bridge.loading.SiteLoader;
import org.stepfence.bridge.loading.SitePlugin;
import org.stepfence.cli.slurm.SiteConfig;
import org.stepfence.cli.slurm.SlurmConf;
import org.stepfence.proctrack.config.RuleSet;
import org.stepfence.proctrack.config.Selector;
import org.stepfence.proctrack.config.Setting;
import org.stepfence.proctrack.config.Setting.Assignment;
import org.stepfence.spi.ConfigException;
import org.stepfence.spi.HostList;
import org.stepfence.spi.Text;

/**
 * Loads the config as a step would, looks up the names that its selectors give, and looks for slips
 * in its sizes.
 */
record ConfigCheck(SiteConfig config, Accounts accounts, SlurmConf slurm, Size ram) {
  /** A bare number from here up is 16 TiB or more as MiB, and a usable limit as bytes. */
  private static final long LIKELY_BYTES = 1L << 24;

  /** The rules are present if they can be read, even where a plugin cannot. */
  record Result(List<Finding> findings, Optional<RuleSet> rules, List<SitePlugin> plugins) {}

  Result installed(long uid) {
    return check(Trust.ROOT, Optional.empty(), uid);
  }

  /** Who may write a draft is only a warning. Its jars must still be root's or the caller's. */
  Result draft(long uid) {
    Trust trust = Trust.rootAnd((int) uid);
    Path file = config.source().path();
    try {
      return check(
          trust,
          trust.objection(file).map(objection -> Text.printable(file + ": " + objection)),
          uid);
    } catch (IOException e) {
      return check(trust, Optional.empty(), uid); // Loading says what is wrong with the file.
    }
  }

  private Result check(Trust trust, Optional<String> excused, long uid) {
    List<Finding> findings = new ArrayList<>();
    List<SitePlugin> plugins = List.of();
    try {
      Site site = SiteLoader.installed(SiteLoader.Mode.CHECK, trust).load(config.source());
      site.warnings().forEach(warning -> findings.add(CONFIG.warning(warning)));
      plugins = site.plugins();
      PluginCheck trial = new PluginCheck(uid, PluginCheck.PATIENCE);
      plugins.forEach(plugin -> findings.addAll(trial.of(plugin)));
    } catch (ConfigException e) {
      for (String problem : e.problems()) {
        findings.add(
            excused.equals(Optional.of(problem))
                ? CONFIG.warning("on a node, " + problem)
                : CONFIG.error(problem));
      }
    }
    if (findings.stream().noneMatch(finding -> finding.severity() == Finding.Severity.ERROR)) {
      findings.add(0, CONFIG.ok(summary(plugins)));
    }
    Optional<RuleSet> rules = rules();
    rules.ifPresent(present -> findings.addAll(unknownNames(present)));
    rules.ifPresent(present -> findings.addAll(missingUnits(present)));
    return new Result(findings, rules, plugins);
  }

  private Optional<RuleSet> rules() {
    try {
      return Optional.of(config.rules(Trust.ANYONE));
    } catch (ConfigException reportedAlready) {
      return Optional.empty();
    }
  }

  private String summary(List<SitePlugin> plugins) {
    Path file = config.source().path();
    return (Files.exists(file) ? file.toString() : "the defaults, as there is no " + file)
        + (config.source().rules().isBlank() ? "" : ", and the rules in plugstack.conf")
        + (plugins.isEmpty()
            ? ""
            : "; plugins: "
                + plugins.stream().map(SitePlugin::name).collect(Collectors.joining(", ")));
  }

  private List<Finding> unknownNames(RuleSet rules) {
    List<Finding> findings = new ArrayList<>();
    String harmless = "; correct it, unless it is meant for other nodes";
    for (RuleSet.Mention user :
        unknown(rules, Selector.USER, name -> accounts.uid(name).isPresent())) {
      findings.add(
          CONFIG.warning(
              user.origin() + ": this machine has no user " + Text.quoted(user.name()) + harmless));
    }
    for (RuleSet.Mention group :
        unknown(rules, Selector.GROUP, name -> accounts.gid(name).isPresent())) {
      findings.add(
          CONFIG.warning(
              group.origin()
                  + ": this machine has no group "
                  + Text.quoted(group.name())
                  + harmless));
    }
    List<String> partitions = slurm.partitions();
    for (RuleSet.Mention partition :
        unknown(
            rules, Selector.PARTITION, name -> partitions.isEmpty() || partitions.contains(name))) {
      findings.add(
          CONFIG.warning(
              partition.origin()
                  + ": slurm.conf has no partition "
                  + Text.quoted(partition.name())
                  + Text.close(partition.name(), partitions)
                      .map(name -> "; did you mean " + name + "?")
                      .orElse("; it has " + String.join(", ", partitions))));
    }
    for (RuleSet.Mention nodes :
        unknown(rules, Selector.NODE, list -> slurm.mayHaveNodeIn(new HostList(list)))) {
      findings.add(
          CONFIG.warning(
              nodes.origin()
                  + ": "
                  + Text.quoted("Node=" + nodes.name())
                  + " matches no node of slurm.conf, so the line never applies; write the names as its NodeName lines do, with any leading zeros"));
    }
    return findings;
  }

  private List<Finding> missingUnits(RuleSet rules) {
    List<Finding> findings = new ArrayList<>();
    for (Assignment<?> cap : rules.uses(Setting.ALL_JOBS_MEMORY_CAP)) {
      if (cap.text().matches("[0-9.]+") && Double.parseDouble(cap.text()) <= 100) {
        findings.add(
            CONFIG.warning(
                cap
                    + " holds all jobs together to "
                    + cap.text()
                    + " MiB; for a share of the node's RAM, write "
                    + cap.text()
                    + "%"));
      }
    }
    // Only sizes, and a cgroup's name, can be numbers this large.
    Setting.all().stream()
        .filter(key -> key != Setting.CGROUP_ROOT)
        .flatMap(key -> rules.uses(key).stream())
        .forEach(line -> typedInBytes(line).ifPresent(findings::add));
    return findings;
  }

  private Optional<Finding> typedInBytes(Assignment<?> line) {
    return Stream.of(line.text().split(",", -1))
        .map(String::strip)
        .filter(text -> text.matches("[0-9]{1,18}"))
        .map(Long::valueOf)
        .filter(number -> number >= LIKELY_BYTES && number > ram.mebibytes())
        .findFirst()
        .map(
            number -> {
              long mebibytes = Math.round(number / (double) (1 << 20));
              return CONFIG.warning(
                  line
                      + " is far above this machine's "
                      + ram
                      + " of RAM, since a bare number counts MiB; if that was bytes, write "
                      + (mebibytes % 1024 == 0 ? mebibytes / 1024 + "G" : mebibytes + "M"));
            });
  }

  /** Each name once, at its strongest line, since a look-up may go to a directory server. */
  private static List<RuleSet.Mention> unknown(
      RuleSet rules, Selector selector, Predicate<String> known) {
    Set<String> seen = new HashSet<>();
    return rules.mentions(selector).stream()
        .filter(mention -> seen.add(mention.name()) && !known.test(mention.name()))
        .toList();
  }
}

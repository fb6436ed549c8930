package org.stepfence.cli.check;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.stepfence.api.Size;
import org.stepfence.bridge.config.Trust;
import org.stepfence.bridge.loading.Declaration;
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
record ConfigCheck(
    Findings found, SiteConfig config, Accounts accounts, SlurmConf slurm, Size ram) {
  /** A bare number from here up is 16 TiB or more as MiB, and a usable limit as bytes. */
  private static final long LIKELY_BYTES = 1L << 24;

  /** The rules are present if they can be read, even where a plugin cannot. */
  record Result(Optional<RuleSet> rules, List<Declaration> plugins) {}

  Result installed(long uid) {
    return check(Trust.ROOT, "", uid);
  }

  /** Who may write a draft is only a warning. Its jars must still be root's or the caller's. */
  void draft(long uid) {
    Trust trust = Trust.rootAnd((int) uid);
    Path file = config.source().path();
    try {
      check(trust, Text.printable(file + ": " + trust.objection(file).orElse("")), uid);
    } catch (IOException e) {
      check(trust, "", uid); // Loading says what is wrong with the file.
    }
  }

  private Result check(Trust trust, String excused, long uid) {
    List<SitePlugin> plugins = List.of();
    try {
      Site site = SiteLoader.installed(SiteLoader.Mode.CHECK, trust).load(config.source());
      site.warnings().forEach(found::warning);
      plugins = site.plugins();
      plugins.forEach(new PluginCheck(found, uid, PluginCheck.PATIENCE)::run);
    } catch (ConfigException e) {
      for (String problem : e.problems()) {
        if (problem.equals(excused)) {
          found.warning("on a node, " + problem);
        } else {
          found.error(problem);
        }
      }
    }
    if (found.all().stream().noneMatch(finding -> finding.severity() == Finding.Severity.ERROR)) {
      found.all().add(0, new Finding(found.topic(), Finding.Severity.OK, summary(plugins)));
    }
    List<Declaration> declared = plugins.stream().map(SitePlugin::declaration).toList();
    try {
      RuleSet rules = config.rules(Trust.ANYONE);
      unknownNames(rules);
      missingUnits(rules);
      return new Result(Optional.of(rules), declared);
    } catch (ConfigException reportedAlready) {
      return new Result(Optional.empty(), declared);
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

  private void unknownNames(RuleSet rules) {
    String harmless = "; correct it, unless it is meant for other nodes";
    unknown(
        rules.mentions(Selector.USER),
        name -> accounts.uid(name).isPresent(),
        name -> "this machine has no user " + Text.quoted(name) + harmless);
    unknown(
        rules.mentions(Selector.GROUP),
        name -> accounts.gid(name).isPresent(),
        name -> "this machine has no group " + Text.quoted(name) + harmless);
    unknown(
        rules.uses(Setting.OPERATORS).stream()
            .flatMap(
                line ->
                    line.value().stream()
                        .sorted()
                        .map(name -> new RuleSet.Mention(name, line.origin())))
            .toList(),
        name -> accounts.gid(name).isPresent(),
        name -> "this machine has no group " + Text.quoted(name) + harmless);
    List<String> partitions = slurm.partitions();
    unknown(
        rules.mentions(Selector.PARTITION),
        name -> partitions.isEmpty() || partitions.contains(name),
        name ->
            "slurm.conf has no partition "
                + Text.quoted(name)
                + Text.close(name, partitions)
                    .map(close -> "; did you mean " + close + "?")
                    .orElse("; it has " + String.join(", ", partitions)));
    unknown(
        rules.mentions(Selector.NODE),
        list -> slurm.mayHaveNodeIn(new HostList(list)),
        list ->
            Text.quoted("Node=" + list)
                + " matches no node of slurm.conf, so the line never applies; write the names as its NodeName lines do, with any leading zeros");
  }

  /** Each name once, at its strongest line, since a look-up may go to a directory server. */
  private void unknown(
      List<RuleSet.Mention> mentions, Predicate<String> known, UnaryOperator<String> warning) {
    Set<String> seen = new HashSet<>();
    for (RuleSet.Mention mention : mentions) {
      if (seen.add(mention.name()) && !known.test(mention.name())) {
        found.warning(mention.origin() + ": " + warning.apply(mention.name()));
      }
    }
  }

  private void missingUnits(RuleSet rules) {
    for (Assignment<?> cap : rules.uses(Setting.ALL_JOBS_MEMORY_CAP)) {
      if (cap.text().matches("[0-9.]+") && Double.parseDouble(cap.text()) <= 100) {
        found.warning(
            cap
                + " holds all jobs together to "
                + cap.text()
                + " MiB; for a share of the node's RAM, write "
                + cap.text()
                + "%");
      }
    }
    // Only sizes, a gid and a cgroup's name can be numbers this large.
    Setting.all().stream()
        .filter(key -> key != Setting.CGROUP_ROOT && key != Setting.OPERATORS)
        .flatMap(key -> rules.uses(key).stream())
        .forEach(this::typedInBytes);
  }

  private void typedInBytes(Assignment<?> line) {
    for (String text : line.text().split(",", -1)) {
      long number = text.strip().matches("[0-9]{1,18}") ? Long.parseLong(text.strip()) : 0;
      if (number >= LIKELY_BYTES && number > ram.mebibytes()) {
        long mebibytes = Math.round(number / (double) (1 << 20));
        found.warning(
            line
                + " is far above this machine's "
                + ram
                + " of RAM, since a bare number counts MiB; if that was bytes, write "
                + (mebibytes % 1024 == 0 ? mebibytes / 1024 + "G" : mebibytes + "M"));
        return;
      }
    }
  }
}

package org.stepfence.cli.slurm;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.stepfence.bridge.config.ConfigSource;
import org.stepfence.bridge.config.ConfigText;
import org.stepfence.bridge.config.Trust;
import org.stepfence.proctrack.config.RuleSet;
import org.stepfence.spi.ConfigException;
import org.stepfence.spi.ConfigLine;

/** Our config as steps see it: plugin.conf, and then the rules on our line of plugstack.conf. */
public record SiteConfig(ConfigSource source) {
  /** A file that was named on the command line stands in for plugin.conf. */
  public static SiteConfig find(SlurmFiles slurm, Optional<Path> file) {
    ConfigSource source = ConfigSource.ofPlugstack(slurm.plugstack().arguments());
    return new SiteConfig(file.map(source::withFile).orElse(source));
  }

  /** The built-in plugin's rules. No site plugin is loaded for them. */
  public RuleSet rules(Trust trust) throws ConfigException {
    return RuleSet.parse(withoutPlugins(source.read(trust)));
  }

  /** The same, of a version that was accepted earlier. */
  public static RuleSet rulesOf(ConfigText accepted) throws ConfigException {
    return RuleSet.parse(withoutPlugins(accepted.lines(new ArrayList<>())));
  }

  private static List<ConfigLine> withoutPlugins(List<ConfigLine> lines) {
    return lines.stream()
        .filter(
            line ->
                line.settings().stream()
                    .noneMatch(setting -> setting.key().equalsIgnoreCase("Plugin")))
        .toList();
  }
}

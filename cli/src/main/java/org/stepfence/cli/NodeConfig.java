package org.stepfence.cli;

import java.util.Optional;
import org.stepfence.bridge.config.ConfigSource;
import org.stepfence.bridge.config.Trust;
import org.stepfence.bridge.loading.SiteLoader;
import org.stepfence.cli.slurm.SiteConfig;

/** Whether this node's launches accept the config as it is now. Only root can tell. */
final class NodeConfig {
  private final Main main;
  private final SiteLoader loader;

  NodeConfig(Main main) {
    this.main = main;
    this.loader =
        SiteLoader.installed(SiteLoader.Mode.CHECK, Trust.ROOT, main.context().lastGoodConfigs());
  }

  /** Empty if they do. */
  Optional<SiteLoader.Breakage> breakage() {
    ConfigSource source = SiteConfig.find(main.context().slurm(), main.configFile()).source();
    return loader.breakage(source);
  }

  /** The same, as a sentence for the admin. */
  Optional<String> error() {
    return breakage()
        .map(
            broken ->
                "the config is broken, so "
                    + (broken.stepsStart()
                        ? "the last good config stays in force: "
                        : "launches can fail until it is mended: ")
                    + broken.problem());
  }
}

package org.stepfence.cli.slurm;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Slurm's configuration. With no Slurm, all of it is empty.
 *
 * @param problems the files that could not be read
 */
public record SlurmFiles(
    SlurmPaths paths,
    SlurmConf conf,
    SlurmConf cgroupConf,
    Optional<Plugstack> plugstack,
    List<String> problems) {
  public static SlurmFiles read(SlurmPaths paths) {
    TextFiles files = new TextFiles();
    SlurmConf conf = new SlurmConf();
    SlurmConf cgroupConf = new SlurmConf();
    Optional<Plugstack> plugstack = Optional.empty();
    if (paths.conf().isPresent()) {
      Path file = paths.conf().get();
      conf.read(file, files);
      if (!Files.notExists(file.resolveSibling("cgroup.conf"))) {
        cgroupConf.read(file.resolveSibling("cgroup.conf"), files);
      }
      plugstack =
          Optional.of(
              Plugstack.read(
                  file.resolveSibling(conf.value("PlugStackConfig").orElse("plugstack.conf")),
                  files));
    }
    return new SlurmFiles(paths, conf, cgroupConf, plugstack, files.problems());
  }

  public Optional<Plugstack.Entry> entry() {
    return plugstack.flatMap(Plugstack::entry);
  }

  public Placement placement() {
    return Placement.of(conf, cgroupConf);
  }

  /** One of Slurm's own plugins, if any can be found. */
  public Optional<Path> stockPlugin() {
    return pluginFolders().stream()
        .flatMap(folder -> SlurmPaths.stockPlugin(folder).stream())
        .findFirst();
  }

  /** Slurm's release, if one of its own plugins can be found and read. */
  public Optional<PluginVersion> release() {
    Optional<Path> stock = stockPlugin();
    try {
      return stock.isEmpty() ? Optional.empty() : PluginVersion.read(stock.get());
    } catch (IOException reportedWithTheShim) {
      return Optional.empty();
    }
  }

  /** Whether jobs are allocated memory. An unknown release counts as a current one. */
  public boolean schedulesMemory() {
    if (conf.mentionsAnywhere("SelectTypeParameters", "_Memory")) {
      return true;
    }
    // The defaults became select/cons_tres and CR_Core_Memory.
    return conf.value("SelectTypeParameters").isEmpty()
        && (conf.value("SelectType").isEmpty() || conf.mentions("SelectType", "cons_tres"))
        && release().filter(release -> release.isBefore(23, 11)).isEmpty();
  }

  public List<Path> pluginFolders() {
    return conf.value("PluginDir")
        .map(
            list ->
                Stream.of(list.split(":", -1))
                    .filter(folder -> !folder.isEmpty())
                    .map(Path::of)
                    .toList())
        .orElse(paths.pluginFolders());
  }
}

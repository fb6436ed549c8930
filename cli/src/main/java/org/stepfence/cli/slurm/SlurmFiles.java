package org.stepfence.cli.slurm;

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

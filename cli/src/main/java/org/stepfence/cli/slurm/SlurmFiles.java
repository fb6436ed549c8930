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
    Plugstack plugstack,
    List<String> problems) {
  public static SlurmFiles read(SlurmPaths paths) {
    TextFiles files = new TextFiles();
    SlurmConf conf = new SlurmConf();
    SlurmConf cgroupConf = new SlurmConf();
    paths.conf().ifPresent(file -> conf.read(file, files));
    paths
        .beside("cgroup.conf")
        .filter(file -> !Files.notExists(file))
        .ifPresent(file -> cgroupConf.read(file, files));
    Plugstack plugstack =
        paths
            .beside(conf.value("PlugStackConfig").orElse("plugstack.conf"))
            .map(file -> Plugstack.read(file, files))
            .orElse(Plugstack.NONE);
    return new SlurmFiles(paths, conf, cgroupConf, plugstack, files.problems);
  }

  public Placement placement() {
    boolean task = conf.mentions("TaskPlugin", "cgroup");
    return new Placement(
        conf.value("ProctrackType").isEmpty() || conf.mentions("ProctrackType", "cgroup"),
        task && (cgroupConf.isYes("ConstrainRAMSpace") || cgroupConf.isYes("ConstrainSwapSpace")),
        task && cgroupConf.isYes("ConstrainCores"),
        task && cgroupConf.isYes("ConstrainDevices"),
        conf.mentions("JobAcctGatherType", "cgroup"));
  }

  /** Slurm's release, if one of its own plugins can be found. */
  public Optional<PluginVersion> release() throws IOException {
    Optional<Path> stock =
        pluginFolders().stream()
            .flatMap(folder -> SlurmPaths.stockPlugin(folder).stream())
            .findFirst();
    return stock.isEmpty() ? Optional.empty() : PluginVersion.read(stock.get());
  }

  /** An unknown release counts as a current one. */
  public boolean isBefore(int major, int minor) {
    try {
      return release()
          .filter(its -> its.major() * 100 + its.minor() < major * 100 + minor)
          .isPresent();
    } catch (IOException reportedWithTheShim) {
      return false;
    }
  }

  /** Whether jobs are allocated memory. */
  public boolean schedulesMemory() {
    if (conf.mentionsAnywhere("SelectTypeParameters", "_Memory")) {
      return true;
    }
    // The defaults became select/cons_tres and CR_Core_Memory.
    return conf.value("SelectTypeParameters").isEmpty()
        && (conf.value("SelectType").isEmpty() || conf.mentions("SelectType", "cons_tres"))
        && !isBefore(23, 11);
  }

  public List<Path> pluginFolders() {
    return conf.value("PluginDir").isEmpty()
        ? paths.pluginFolders()
        : Stream.of(conf.value("PluginDir").get().split(":", -1))
            .filter(folder -> !folder.isEmpty())
            .map(Path::of)
            .toList();
  }

  /** Why a sized job would be held to its reservation, with the fix. */
  public Optional<String> obstacleToSizing() {
    if (placement().constrainsMemory()) {
      return Optional.of(
          "Slurm limits memory itself; set ConstrainRAMSpace=no and ConstrainSwapSpace=no in cgroup.conf");
    }
    if (conf.mentions("JobAcctGatherParams", "OverMemoryKill")
        || conf.number("VSizeFactor", 0) > 0) {
      return Optional.of(
          "Slurm kills jobs above their reservation; take OverMemoryKill and VSizeFactor out of slurm.conf");
    }
    return schedulesMemory()
        ? Optional.empty()
        : Optional.of("Slurm allocates no memory; add Memory to SelectTypeParameters");
  }
}

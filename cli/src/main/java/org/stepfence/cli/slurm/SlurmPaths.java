package org.stepfence.cli.slurm;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Where Slurm is on this machine, if it is.
 *
 * @param prefixes the folders that may hold its bin, the likeliest first
 */
public record SlurmPaths(Optional<Path> conf, List<Path> prefixes) {
  private static final List<String> PLUGIN_FOLDERS =
      List.of("lib64/slurm", "lib/slurm", "lib/*/slurm", "lib/*/slurm-wlm");

  /** Slurm has these compiled in, so they are looked for around its programs. */
  public static SlurmPaths find(Path root, Map<String, String> environment) {
    List<Path> prefixes = prefixes(root, environment.getOrDefault("PATH", ""));
    List<Path> confs = new ArrayList<>();
    for (Path prefix : prefixes) {
      confs.add(prefix.resolve("etc/slurm.conf"));
      confs.add(prefix.resolve("etc/slurm/slurm.conf"));
    }
    confs.add(root.resolve("etc/slurm/slurm.conf"));
    confs.add(root.resolve("run/slurm/conf/slurm.conf")); // A configless slurmd's copy.

    return new SlurmPaths(
        Optional.ofNullable(environment.get("SLURM_CONF"))
            .filter(path -> !path.isEmpty())
            .map(path -> Path.of(path).toAbsolutePath())
            .or(() -> confs.stream().filter(Files::exists).findFirst()),
        prefixes);
  }

  /** The first folder that has Slurm's own plugins, if any has. */
  public List<Path> pluginFolders() {
    return prefixes.stream()
        .flatMap(
            prefix -> PLUGIN_FOLDERS.stream().flatMap(glob -> Glob.expand(prefix, glob).stream()))
        .filter(folder -> stockPlugin(folder).isPresent())
        .limit(1)
        .toList();
  }

  /** A file in the folder of slurm.conf. */
  Optional<Path> beside(String name) {
    return conf.map(file -> file.resolveSibling(name));
  }

  /** One of Slurm's own plugins in a folder, which tells Slurm's release. */
  static Optional<Path> stockPlugin(Path folder) {
    return Stream.of("auth_munge.so", "auth_slurm.so")
        .map(folder::resolve)
        .filter(Files::exists)
        .findFirst();
  }

  private static List<Path> prefixes(Path root, String searchPath) {
    Set<Path> prefixes = new LinkedHashSet<>();
    for (String program : List.of("slurmd", "srun")) {
      for (String folder : searchPath.split(":", -1)) {
        try {
          prefixes.add(Path.of(folder, program).toRealPath().resolve("../..").normalize());
        } catch (IOException notHere) {
          // The next folder may have it.
        }
      }
    }
    prefixes.add(root.resolve("usr"));
    prefixes.add(root.resolve("usr/local"));
    return List.copyOf(prefixes);
  }
}

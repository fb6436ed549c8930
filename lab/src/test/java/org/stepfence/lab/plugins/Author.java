package org.stepfence.lab.plugins;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.stream.Stream;
import org.stepfence.lab.Cluster;

/**
 * A plugin author's shell. A cluster has no Maven and no network, so it runs on this machine, in a
 * mount namespace that has the cluster's /usr/share/stepfence.
 */
final class Author implements AutoCloseable {
  private static final String SHELL =
      """
      mount -t overlay -o "ro,lowerdir=$1/share:/usr/share" overlay /usr/share
      mount --bind "$1/share/stepfence" /usr/share/stepfence
      export MAVEN_OPTS="-Dmaven.repo.local=$1/cache -XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
      cd "$1/home"
      eval "$2"
      """;

  private final Path work;

  Author(Cluster cluster, Path work) throws IOException, InterruptedException {
    this.work = work;
    Files.createDirectories(home());
    String packed = cluster.root("tar -C /usr -c share/stepfence | base64 -w0").succeeds().output();
    Path tar = Files.write(work.resolve("share.tar"), Base64.getDecoder().decode(packed));
    Workshop.execute("tar", "-C", work.toString(), "-xf", tar.toString());

    // Maven's cache is a throwaway one that has all of this build's, but nothing of stepfence.
    Path cache = Path.of(System.getProperty("localRepository"));
    linkAllBut("org", cache, work.resolve("cache"));
    linkAllBut("stepfence", cache.resolve("org"), work.resolve("cache/org"));
  }

  /** Where each script starts. */
  Path home() {
    return work.resolve("home");
  }

  /** Runs a script that must succeed, and returns its output. */
  String run(String script) throws IOException, InterruptedException {
    return Workshop.execute(
        "unshare", "--mount", "bash", "-ec", SHELL, "author", work.toString(), script);
  }

  /** JUnit would warn of each link that it had to delete. */
  @Override
  public void close() throws IOException {
    for (String folder : List.of("cache", "cache/org")) {
      for (Path entry : entries(work.resolve(folder))) {
        if (Files.isSymbolicLink(entry)) {
          Files.delete(entry);
        }
      }
    }
  }

  private static void linkAllBut(String name, Path source, Path target) throws IOException {
    Files.createDirectories(target);
    for (Path entry : entries(source)) {
      // A Maven that keeps locks in a hidden folder should keep ours apart.
      if (!entry.endsWith(name) && !entry.getFileName().toString().startsWith(".")) {
        Files.createSymbolicLink(target.resolve(entry.getFileName()), entry);
      }
    }
  }

  static List<Path> entries(Path folder) throws IOException {
    try (Stream<Path> entries = Files.list(folder)) {
      return entries.sorted().toList();
    }
  }
}

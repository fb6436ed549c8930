package org.stepfence.cli.system;

import java.nio.file.Path;
import java.util.List;

/**
 * Where stepfence's files are.
 *
 * @param home holds bin and lib
 * @param state holds the service's socket
 * @param cache holds the CDS archives
 * @param javas the patterns of the programs that the shim tries, in its order
 */
public record Installation(Path home, Path state, Path cache, List<String> javas) {
  static Installation real() {
    return new Installation(
        Path.of(System.getProperty("stepfence.home", "/usr/lib/stepfence")),
        Path.of("/run/stepfence"),
        Path.of("/var/cache/stepfence"),
        List.of("/usr/bin/java", "/usr/lib/jvm/*/bin/java"));
  }
}

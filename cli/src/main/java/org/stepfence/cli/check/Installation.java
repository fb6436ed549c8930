package org.stepfence.cli.check;

import java.nio.file.Path;

/**
 * Where stepfence's files are.
 *
 * @param home holds bin and lib
 * @param state holds the service's socket
 */
public record Installation(Path home, Path state) {
  public static Installation real() {
    return new Installation(
        Path.of(System.getProperty("stepfence.home", "/usr/lib/stepfence")),
        Path.of("/run/stepfence"));
  }
}

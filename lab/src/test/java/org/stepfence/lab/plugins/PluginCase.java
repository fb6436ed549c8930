package org.stepfence.lab.plugins;

import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;
import org.stepfence.lab.NativeCase;

/** A test of site plugins that needs no cgroup. */
abstract class PluginCase extends NativeCase {
  static final String EXAMPLES = "/usr/share/stepfence/examples/";

  @TempDir Path work;

  String install(String className) throws IOException {
    return new Workshop(cluster, work).install(className);
  }

  /** Adds one of the shim's own arguments, which go before the rules. */
  void shimArgument(String argument) {
    cluster
        .root("sed -i 's|spank_stepfence.so|& %s|' /etc/slurm/plugstack.conf".formatted(argument))
        .succeeds();
  }
}

package org.stepfence.bridge.loading;

import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.stepfence.api.NodeFault;
import org.stepfence.api.Refusal;

/**
 * The jars that a site was loaded from. The shim reads them too, and sends only the hooks and
 * options that it finds there, so a plugin that the two see differently could be passed over.
 *
 * @param required the checksum of each plugin's declaration, unless the plugin is optional
 * @param optional the jars of optional plugins, whether they could be loaded or not
 * @param changed when the config or a jar last changed
 * @param problem why this is the last good config, if it is
 */
record PluginFiles(
    Map<Path, Long> required, Set<Path> optional, Instant changed, Optional<String> problem) {
  static final PluginFiles NONE =
      new PluginFiles(Map.of(), Set.of(), Instant.EPOCH, Optional.empty());

  private static final Duration LONGEST_LAUNCH = Duration.ofMinutes(1);

  PluginFiles keptDespite(String cause) {
    return new PluginFiles(required, optional, changed, Optional.of(cause));
  }

  void requireSame(Map<String, Long> readByShim) {
    Map<Path, Long> shims = new HashMap<>();
    for (Map.Entry<String, Long> plugin : readByShim.entrySet()) {
      shims.put(Path.of(plugin.getKey()), plugin.getValue());
    }
    Set<Path> jars = new TreeSet<>(shims.keySet());
    jars.removeAll(optional);
    jars.addAll(required.keySet());
    for (Path jar : jars) {
      if (!Objects.equals(shims.get(jar), required.get(jar))) {
        throw disagreement(jar);
      }
    }
  }

  private RuntimeException disagreement(Path jar) {
    String what = "cannot start the step: slurmstepd and the JVM differ on Plugin=" + jar;
    if (problem.isPresent()) {
      return new NodeFault(
          what
              + ", since the node service has kept its last good config; mend this: "
              + problem.get());
    }
    // An edit between the two readings is no reason to drain the node.
    return Instant.now().isBefore(changed.plus(LONGEST_LAUNCH))
        ? new Refusal(what + ", which changed while the step was starting; try again")
        : new NodeFault(
            what
                + "; if the service was started with --config, name that file with config= in"
                + " plugstack.conf too, and run 'stepfence check'");
  }
}

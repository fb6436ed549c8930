package org.stepfence.cli.check;

import static org.stepfence.cli.check.Finding.Topic.SERVICE;

import java.io.IOException;
import java.net.ConnectException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Function;
import org.stepfence.bridge.host.ServiceGreeting;
import org.stepfence.bridge.wire.Malformed;
import org.stepfence.bridge.wire.MessageType;
import org.stepfence.cli.slurm.Plugstack;

/**
 * Whether the node service answers.
 *
 * @param stepsHaveOwnJvm whether it is known that steps do without the service
 */
record ServiceCheck(Finding finding, boolean stepsHaveOwnJvm) {
  private static final Duration PATIENCE = Duration.ofSeconds(5);

  static ServiceCheck probe(Path state, long uid, Optional<Plugstack.Entry> entry) {
    return probe(
        state.resolve("service.sock"),
        uid,
        entry.flatMap(line -> line.argument("host")).orElse("auto"),
        PATIENCE);
  }

  static ServiceCheck probe(Path socket, long uid, String host, Duration patience) {
    if (host.equalsIgnoreCase("embedded")) {
      return new ServiceCheck(SERVICE.ok("not used, with host=embedded"), true);
    }
    if (uid != 0) {
      return new ServiceCheck(SERVICE.skipped("only root can reach " + socket), false);
    }
    Function<String, Finding> fault =
        host.equalsIgnoreCase("service") ? SERVICE::error : SERVICE::warning;
    String restart = "; run 'systemctl restart stepfence'";
    try {
      long version = ServiceGreeting.version(socket, patience);
      return version == MessageType.PROTOCOL_VERSION
          ? new ServiceCheck(
              SERVICE.ok("answers at " + socket + " with protocol " + version), false)
          : new ServiceCheck(
              fault.apply(
                  "it speaks protocol "
                      + version
                      + ", and this release "
                      + MessageType.PROTOCOL_VERSION
                      + restart),
              true);
    } catch (IOException | Malformed e) {
      return new ServiceCheck(
          e instanceof ConnectException || !Files.exists(socket)
              ? notRunning(host)
              : fault.apply(
                  "it does not answer at " + socket + ", which holds up every launch" + restart),
          true);
    }
  }

  private static Finding notRunning(String host) {
    String start = "run 'systemctl enable --now stepfence'";
    return host.equalsIgnoreCase("service")
        ? SERVICE.error("not running, and host=service needs it; " + start)
        : SERVICE.note(
            "not running, so each step starts a JVM of its own; for faster launches, " + start);
  }
}

package org.stepfence.cli.check;

import java.io.IOException;
import java.net.ConnectException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.function.Consumer;
import org.stepfence.bridge.host.ServiceGreeting;
import org.stepfence.bridge.wire.Malformed;
import org.stepfence.bridge.wire.MessageType;

/** Whether the node service answers. */
final class ServiceCheck {
  static final Duration PATIENCE = Duration.ofSeconds(5);

  private ServiceCheck() {}

  /** Says whether it is known that steps do without the service, each in a JVM of its own. */
  static boolean run(Findings found, Path socket, long uid, String host, Duration patience) {
    if (host.equalsIgnoreCase("embedded")) {
      found.ok("not used, with host=embedded");
      return true;
    }
    if (uid != 0) {
      found.skipped("only root can reach " + socket);
      return false;
    }
    boolean isNeeded = host.equalsIgnoreCase("service");
    Consumer<String> fault = isNeeded ? found::error : found::warning;
    String restart = "; run 'systemctl restart stepfence'";
    String start = "run 'systemctl enable --now stepfence'";
    try {
      long version = ServiceGreeting.version(socket, patience);
      if (version == MessageType.PROTOCOL_VERSION) {
        found.ok("answers at " + socket + " with protocol " + version);
        return false;
      }
      fault.accept(
          "it speaks protocol "
              + version
              + ", and this release "
              + MessageType.PROTOCOL_VERSION
              + restart);
    } catch (IOException | Malformed e) {
      if (!(e instanceof ConnectException) && Files.exists(socket)) {
        fault.accept("it does not answer at " + socket + ", which holds up every launch" + restart);
      } else if (isNeeded) {
        found.error("not running, and host=service needs it; " + start);
      } else {
        found.note(
            "not running, so each step starts a JVM of its own; for faster launches, " + start);
      }
    }
    return true;
  }
}

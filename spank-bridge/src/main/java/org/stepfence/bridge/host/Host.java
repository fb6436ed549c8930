package org.stepfence.bridge.host;

import org.stepfence.bridge.config.ConfigSource;
import org.stepfence.bridge.dispatch.Call;
import org.stepfence.bridge.loading.Site;
import org.stepfence.spi.ConfigException;

/** What a {@link Session} needs from the JVM that it runs in. Usable from any thread. */
public interface Host {
  /** Whether this JVM is the node service. */
  boolean isService();

  /** The site as its files are now; {@code client} is true for srun, sbatch and salloc. */
  Site load(ConfigSource source, boolean client) throws ConfigException;

  /** The shim's last hook has run. It waits for the reply until the call's deadline. */
  default void beforeLastReply(Call call) {}

  /** Once for each {@link #load}, when the connection has ended and its hooks are over. */
  default void release(Site site) {}

  /** Sends a whole frame to the shim. If it cannot, it closes the connection. */
  void send(byte[] frame);

  /** Ends the connection, which the reading side then notices. */
  void close();
}

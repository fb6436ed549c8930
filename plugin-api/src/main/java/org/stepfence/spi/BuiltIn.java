package org.stepfence.spi;

import java.util.List;

/** The built-in plugin's factory. One per JVM. */
public interface BuiltIn {
  /**
   * Reads every line of the config but the {@code Plugin} lines. Changes nothing, since the config
   * may yet be rejected for its other lines.
   *
   * @throws ConfigException with every mistake found
   */
  Configured configure(List<ConfigLine> lines) throws ConfigException;

  /** Starts what only the node service does, on daemon threads, and returns. */
  void serve();

  /**
   * Whether the threads that {@link #serve} started still do their work. While they do not, the
   * node service stops feeding systemd's watchdog. Must not block.
   */
  default boolean isResponsive() {
    return true;
  }

  /** The built-in plugin under one version of the config. */
  interface Configured {
    /** An instance for one step. It runs before every site plugin, and exits after them. */
    BuiltInPlugin newPlugin(StepHost host);

    /**
     * In a job's epilog, before any site plugin's. The shim sends that only where one has the hook.
     */
    default void jobEnded(String node, long job) {}

    /**
     * The whole config was accepted, so the work that belongs to no step goes by it from now on.
     */
    default void putInForce() {}
  }
}

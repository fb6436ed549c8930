package org.stepfence.spi;

import java.util.List;

/** The built-in plugin's factory. One per JVM, found through {@code ServiceLoader}. */
public interface BuiltIn {
  /**
   * Reads every line of the config but the {@code Plugin} lines. Touches nothing outside the JVM.
   *
   * @throws ConfigException with every mistake found
   */
  Configured configure(List<ConfigLine> lines) throws ConfigException;

  /** Runs the launch path's code without touching the node, to warm it or to list its classes. */
  void warmUp();

  /** Starts what only the node service does, on daemon threads, and returns. */
  void serve();

  /** The built-in plugin under one version of the config. */
  interface Configured {
    /**
     * An instance for one step or epilog. It runs before every site plugin, and exits after them.
     */
    BuiltInPlugin newPlugin(StepHost host);
  }
}

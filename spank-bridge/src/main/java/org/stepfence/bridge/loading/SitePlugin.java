package org.stepfence.bridge.loading;

import java.util.function.Supplier;
import org.stepfence.api.Plugin;

/** A site's plugin, ready to be instantiated. */
public final class SitePlugin {
  private final Declared declared;
  private final boolean optional;
  private final ClassLoader classLoader;
  private final Supplier<? extends Plugin> factory;

  SitePlugin(
      Declared declared,
      boolean optional,
      ClassLoader classLoader,
      Supplier<? extends Plugin> factory) {
    this.declared = declared;
    this.optional = optional;
    this.classLoader = classLoader;
    this.factory = factory;
  }

  /** A plugin from the class path rather than from a jar of its own. */
  public static SitePlugin of(
      Declared declared, boolean optional, Supplier<? extends Plugin> factory) {
    return new SitePlugin(declared, optional, factory.getClass().getClassLoader(), factory);
  }

  /** Its name in messages. */
  public String name() {
    return declared.name();
  }

  /** Its hooks, options and arguments. */
  public Declared declared() {
    return declared;
  }

  /** Whether its line says {@code optional=yes}. */
  public boolean optional() {
    return optional;
  }

  /** The context class loader for the threads that run its code. */
  public ClassLoader classLoader() {
    return classLoader;
  }

  /** Runs the plugin's constructor, which may hang or throw anything. */
  public Plugin newInstance() {
    return factory.get();
  }
}

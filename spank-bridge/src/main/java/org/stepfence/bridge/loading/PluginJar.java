package org.stepfence.bridge.loading;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.ServiceConfigurationError;
import java.util.ServiceLoader;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.stepfence.api.Plugin;
import org.stepfence.bridge.config.Trust;
import org.stepfence.bridge.loading.UnusablePlugin.Unreadable;

/** Makes the instances of the plugin in one jar. */
final class PluginJar implements Supplier<Plugin> {
  private static final String SERVICES = "META-INF/services/" + Plugin.class.getName();

  private final ClassLoader loader;

  /** Java throws this once, and from then on says little more than that the class is not found. */
  private volatile @Nullable ExceptionInInitializerError brokenClass;

  private PluginJar(ClassLoader loader) {
    this.loader = loader;
  }

  /** Checks the jar and the line's arguments. Runs none of the jar's code. */
  static SitePlugin load(PluginLine line, Trust trust) throws UnusablePlugin {
    try {
      JarLoader loader = open(line.jar(), trust);
      String className = provider(loader);
      Declaration declaration = Declaration.read(loader, className, line.arguments());
      var unusedButLinked =
          Class.forName(className, false, loader).asSubclass(Plugin.class).getConstructor();
      return new SitePlugin(
          declaration, line.optional(), loader, new PluginJar(loader), new Lifetime());
    } catch (NoSuchFileException e) {
      throw new Unreadable("the jar does not exist; install it, or correct the path");
    } catch (IOException | UncheckedIOException e) {
      throw new Unreadable("cannot read the jar (" + e + "); install it again");
    } catch (UnsupportedClassVersionError e) {
      throw new UnusablePlugin(
          "it was compiled for a later Java than this node's; compile it with --release "
              + Runtime.version().feature());
    } catch (ReflectiveOperationException
        | LinkageError
        | ClassCastException
        | SecurityException e) {
      throw new UnusablePlugin(
          "cannot load its class (" + e + "); rebuild the jar, with its libraries inside");
    }
  }

  /**
   * Runs the static initializer and the constructor of a jar's plugin, if root can trust the jar.
   */
  static void instantiate(Path jar) throws IOException, UnusablePlugin {
    JarLoader loader = open(jar, Trust.ROOT);
    Thread.currentThread().setContextClassLoader(loader);
    var unused = new PluginJar(loader).get();
  }

  private static JarLoader open(Path jar, Trust trust) throws IOException, UnusablePlugin {
    Optional<String> objection = trust.objection(jar);
    if (objection.isPresent()) {
      throw new UnusablePlugin(objection.get());
    }
    if (!Files.isRegularFile(jar)) {
      throw new UnusablePlugin("this is no regular file; name the jar itself");
    }
    // Java would read a jar behind a launch script too, but the shim would miss its hooks.
    try (InputStream in = new FileInputStream(jar.toFile())) {
      if (in.read() != 'P' || in.read() != 'K') {
        throw new IOException("it does not start as a zip file does");
      }
    }
    return new JarLoader(jar, trust);
  }

  private static String provider(JarLoader loader) throws UnusablePlugin {
    List<String> names = new ArrayList<>();
    byte[] services = loader.read(SERVICES).orElse(new byte[0]);
    for (String line : new String(services, UTF_8).split("\n", -1)) {
      String name = line.split("#", -1)[0].strip();
      if (!name.isEmpty()) {
        names.add(name);
      }
    }
    if (names.isEmpty()) {
      throw new UnusablePlugin(
          "the jar holds no plugin; mark a public class that has a public constructor without"
              + " parameters @SpankPlugin, and compile it with annotation processing on"
              + " (-proc:full)");
    }
    if (names.size() > 1) {
      throw new UnusablePlugin(
          "the jar holds several plugins (" + String.join(", ", names) + "); give each its own");
    }
    return names.get(0);
  }

  @Override
  public Plugin get() {
    ExceptionInInitializerError earlier = brokenClass;
    if (earlier != null) {
      throw earlier;
    }
    try {
      return ServiceLoader.load(Plugin.class, loader).iterator().next();
    } catch (ServiceConfigurationError e) {
      if (e.getCause() instanceof RuntimeException thrown) {
        throw thrown;
      }
      if (e.getCause() instanceof ExceptionInInitializerError broken) {
        brokenClass = broken;
      }
      throw e;
    }
  }
}

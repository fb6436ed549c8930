package org.stepfence.bridge.loading;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.MalformedURLException;
import java.net.URL;
import java.net.URLConnection;
import java.net.URLStreamHandler;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.Enumeration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.zip.ZipFile;
import org.jspecify.annotations.Nullable;
import org.stepfence.api.Plugin;
import org.stepfence.bridge.config.Trust;

/**
 * The class loader of one plugin. It sees the JDK, the API, slf4j and its own jar, and follows no
 * {@code Class-Path}. It needs no closing: it goes with the last step that uses it.
 */
final class JarLoader extends ClassLoader {
  /**
   * A jar up to this size is held in memory, and a larger one in a copy, so that writing over it
   * harms no running step.
   */
  static final int LARGEST_HELD = 4 << 20;

  static {
    registerAsParallelCapable();
  }

  private final JarFile jar;
  private final @Nullable Map<String, byte[]> held;

  final Path path;

  JarLoader(Path path, Trust trust) throws IOException {
    super(String.valueOf(path.getFileName()), getPlatformClassLoader());
    this.path = path;
    JarFile original = open(path, ZipFile.OPEN_READ);
    boolean small = original.stream().mapToLong(JarEntry::getSize).sum() <= LARGEST_HELD;
    jar = small ? original : copyOf(original, trust);
    held = small ? readAllAndClose() : null;
  }

  private static JarFile open(Path path, int mode) throws IOException {
    return new JarFile(path.toFile(), false, mode, Runtime.version());
  }

  /** The copy has no name once it is open. Where none can be made, the original has to do. */
  private static JarFile copyOf(JarFile original, Trust trust) throws IOException {
    Path folder = Path.of(System.getProperty("java.io.tmpdir"));
    // Not createTempFile, whose SecureRandom is slow to start. Files.copy takes no name that
    // exists.
    Path copy = folder.resolve("stepfence-" + System.nanoTime() + ".jar");
    try {
      if (trust.objection(folder).isPresent()) {
        return original;
      }
      Files.copy(Path.of(original.getName()), copy);
    } catch (IOException e) {
      return original;
    }
    try (original) {
      return open(copy, ZipFile.OPEN_READ | ZipFile.OPEN_DELETE);
    } catch (IOException e) {
      Files.deleteIfExists(copy);
      throw e;
    }
  }

  private Map<String, byte[]> readAllAndClose() throws IOException {
    try (jar) {
      Map<String, byte[]> entries = new HashMap<>();
      for (JarEntry entry : jar.versionedStream().toList()) {
        entries.put(entry.getName(), read(entry));
      }
      return entries;
    }
  }

  private byte[] read(JarEntry entry) throws IOException {
    try (InputStream in = jar.getInputStream(entry)) {
      return in.readNBytes((int) Math.min(entry.getSize(), Integer.MAX_VALUE));
    }
  }

  Optional<byte[]> read(String name) {
    if (held != null) {
      return Optional.ofNullable(held.get(name));
    }
    try {
      JarEntry entry = jar.getJarEntry(name);
      return entry == null ? Optional.empty() : Optional.of(read(entry));
    } catch (IOException e) {
      throw new UncheckedIOException("cannot read " + name + " from " + path, e);
    }
  }

  @Override
  protected Class<?> findClass(String name) throws ClassNotFoundException {
    if (name.startsWith("org.stepfence.api.") || name.startsWith("org.slf4j.")) {
      return Class.forName(name, false, Plugin.class.getClassLoader());
    }
    Optional<byte[]> code = read(name.replace('.', '/') + ".class");
    if (code.isEmpty()) {
      throw new ClassNotFoundException(name);
    }
    return defineClass(name, code.get(), 0, code.get().length);
  }

  @Override
  public @Nullable InputStream getResourceAsStream(String name) {
    Optional<byte[]> content = read(name);
    return content.isPresent()
        ? new ByteArrayInputStream(content.get())
        : super.getResourceAsStream(name);
  }

  @Override
  protected @Nullable URL findResource(String name) {
    Optional<byte[]> content = read(name);
    try {
      return content.isPresent()
          ? new URL("stepfence", "", -1, "/" + name, new Resource(content.get()))
          : null;
    } catch (MalformedURLException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  protected Enumeration<URL> findResources(String name) {
    URL url = findResource(name);
    return Collections.enumeration(url == null ? List.of() : List.of(url));
  }

  private static final class Resource extends URLStreamHandler {
    private final byte[] content;

    Resource(byte[] content) {
      this.content = content;
    }

    @Override
    protected URLConnection openConnection(URL url) {
      return new URLConnection(url) {
        @Override
        public void connect() {}

        @Override
        public InputStream getInputStream() {
          return new ByteArrayInputStream(content);
        }
      };
    }
  }
}

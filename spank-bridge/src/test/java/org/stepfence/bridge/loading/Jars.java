package org.stepfence.bridge.loading;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import javax.tools.ToolProvider;

/** Builds plugins as an author would, with javac and the processor. */
final class Jars {
  private Jars() {}

  /** The entries of a jar whose plugin is the class {@code site.P}, with this body. */
  static Map<String, byte[]> compile(Path folder, String name, String body) throws IOException {
    Path work = Files.createTempDirectory(folder, "build");
    Path source =
        Files.writeString(
            work.resolve("P.java"),
            """
            package site;
            import java.util.*;
            import org.stepfence.api.*;
            @SpankPlugin(name = "%s") public class P implements Plugin { %s }
            """
                .formatted(name, body));
    Path classes = work.resolve("classes");
    String[] arguments = {
      "-processor",
      "org.stepfence.processor.PluginProcessor",
      "-d",
      classes.toString(),
      source.toString()
    };
    assertThat(ToolProvider.getSystemJavaCompiler().run(null, null, null, arguments)).isZero();
    Map<String, byte[]> entries = new TreeMap<>();
    try (Stream<Path> files = Files.walk(classes)) {
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        entries.put(classes.relativize(file).toString(), Files.readAllBytes(file));
      }
    }
    return entries;
  }

  /** Writes over the file in place, as cp does. */
  static Path write(Path jar, Map<String, byte[]> entries) throws IOException {
    try (ZipOutputStream out = new ZipOutputStream(Files.newOutputStream(jar))) {
      for (Map.Entry<String, byte[]> entry : entries.entrySet()) {
        out.putNextEntry(new ZipEntry(entry.getKey()));
        out.write(entry.getValue());
      }
    }
    return ownerWrites(jar);
  }

  static Path ownerWrites(Path file) throws IOException {
    return Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rw-r--r--"));
  }
}

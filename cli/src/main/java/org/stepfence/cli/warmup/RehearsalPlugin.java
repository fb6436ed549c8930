package org.stepfence.cli.warmup;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Objects;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.stepfence.api.Plugin;

/** A site's plugin whose hooks do nothing, so that the archive has the classes that call one. */
public final class RehearsalPlugin implements Plugin {
  /** Writes it as a jar. It is optional, so a made-up shim need not know of it. */
  static String configLine(Path jar) throws IOException {
    String name = RehearsalPlugin.class.getName();
    String code = name.replace('.', '/') + ".class";
    String declaration =
        "stepfence-plugin\t1\nname\trehearsal\nclass\t"
            + name
            + "\nhook\tclientInit\nhook\ttaskExit\n";
    try (ZipOutputStream out = new ZipOutputStream(Files.newOutputStream(jar));
        InputStream in = RehearsalPlugin.class.getResourceAsStream("/" + code)) {
      Map<String, byte[]> entries =
          Map.of(
              code,
              Objects.requireNonNull(in).readAllBytes(),
              "META-INF/services/" + Plugin.class.getName(),
              name.getBytes(UTF_8),
              "META-INF/stepfence/" + name,
              declaration.getBytes(UTF_8));
      for (Map.Entry<String, byte[]> entry : entries.entrySet()) {
        out.putNextEntry(new ZipEntry(entry.getKey()));
        out.write(entry.getValue());
      }
    }
    return "Plugin=\"" + jar + "\" optional=yes";
  }
}

package org.stepfence.bridge.loading;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.zip.CRC32;
import org.stepfence.spi.Text;

/**
 * What the annotation processor wrote about a plugin. docs/plugins.md gives the format.
 *
 * @param hooks the names of the methods that it overrides
 * @param checksum the CRC-32 of its bytes, as the shim computes it
 */
record Declaration(
    String name,
    Set<String> hooks,
    List<Parameter> options,
    List<Parameter> arguments,
    long checksum) {
  private static final String HEADER = "stepfence-plugin\t1\n";
  private static final int PARAMETER_FIELDS = 14;
  private static final int LARGEST = 1 << 16;

  /** The declaration that lies beside a plugin's class. */
  static Declaration read(ClassLoader loader, String className) throws UnusablePlugin {
    // Through the module, which asks this loader alone and not all of the JDK before it.
    try (InputStream in =
        loader.getUnnamedModule().getResourceAsStream("META-INF/stepfence/" + className)) {
      if (in == null) {
        throw new UnusablePlugin(
            Text.quoted(className)
                + " has no declaration; mark it @SpankPlugin and compile it with annotation"
                + " processing on (-proc:full)");
      }
      byte[] bytes = in.readNBytes(LARGEST + 1);
      if (bytes.length > LARGEST) {
        throw new UnusablePlugin("its declaration is over 64 KiB; shorten the help texts");
      }
      CRC32 checksum = new CRC32();
      checksum.update(bytes);
      return parse(new String(bytes, UTF_8), checksum.getValue());
    } catch (IOException | UncheckedIOException | IllegalArgumentException e) {
      throw new UnusablePlugin("its declaration is damaged (" + e.getMessage() + "); rebuild it");
    }
  }

  private static Declaration parse(String text, long checksum) throws UnusablePlugin {
    if (!text.startsWith(HEADER)) {
      throw new UnusablePlugin(
          "its declaration is not of version 1; upgrade stepfence, or rebuild the plugin");
    }
    String name = "";
    Set<String> hooks = new HashSet<>();
    List<Parameter> options = new ArrayList<>();
    List<Parameter> arguments = new ArrayList<>();
    for (String line : text.split("\n", -1)) {
      String[] fields = line.split("\t", -1);
      switch (fields[0]) {
        case "name" -> name = atLeast(2, fields)[1];
        case "hook" -> hooks.add(atLeast(2, fields)[1]);
        case "option" -> options.add(Parameter.of(atLeast(PARAMETER_FIELDS, fields)));
        case "argument" -> arguments.add(Parameter.of(atLeast(PARAMETER_FIELDS, fields)));
        default -> {} // A later release may add kinds of lines.
      }
    }
    if (name.isEmpty()) {
      throw new IllegalArgumentException("no name");
    }
    return new Declaration(name, hooks, options, arguments, checksum);
  }

  private static String[] atLeast(int count, String[] fields) {
    if (fields.length < count) {
      throw new IllegalArgumentException("a short " + fields[0] + " line");
    }
    return fields;
  }
}

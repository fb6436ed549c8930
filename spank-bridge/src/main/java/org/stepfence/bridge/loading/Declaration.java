package org.stepfence.bridge.loading;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.zip.CRC32;
import org.stepfence.api.Bytes;
import org.stepfence.api.Command;
import org.stepfence.api.Plugin;
import org.stepfence.api.Refusal;
import org.stepfence.spi.ConfigLine.Setting;
import org.stepfence.spi.Text;

/**
 * What the annotation processor wrote about a plugin, with the admin's arguments. Immutable.
 * docs/plugins.md gives the format.
 */
public final class Declaration {
  private static final String HEADER = "stepfence-plugin\t1\n";
  private static final int PARAMETER_FIELDS = 14;
  private static final int LARGEST = 1 << 16;

  /** The CRC-32 of its bytes, as the shim computes it. */
  final long checksum;

  private final String name;
  private final Set<String> hooks = new HashSet<>();
  private final List<Parameter> options = new ArrayList<>();
  private final ParsedValues arguments;

  /** For a class that is loaded already, is marked {@code @SpankPlugin}, and needs no arguments. */
  public static Declaration of(Class<? extends Plugin> plugin) {
    try {
      return read(plugin.getClassLoader(), plugin.getName(), List.of());
    } catch (UnusablePlugin e) {
      throw new IllegalArgumentException(e.getMessage(), e);
    }
  }

  /** The declaration that lies beside a plugin's class. */
  static Declaration read(ClassLoader loader, String className, List<Setting> given)
      throws UnusablePlugin {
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
      return new Declaration(new String(bytes, UTF_8), checksum.getValue(), given);
    } catch (IOException | UncheckedIOException | IllegalArgumentException e) {
      throw new UnusablePlugin("its declaration is damaged (" + e.getMessage() + "); rebuild it");
    }
  }

  private Declaration(String text, long checksum, List<Setting> given) throws UnusablePlugin {
    if (!text.startsWith(HEADER)) {
      throw new UnusablePlugin(
          "its declaration is not of version 1; upgrade stepfence, or rebuild the plugin");
    }
    String name = "";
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
    this.name = name;
    this.checksum = checksum;
    this.arguments = ParsedValues.ofArguments(arguments, given);
  }

  private static String[] atLeast(int count, String[] fields) {
    if (fields.length < count) {
      throw new IllegalArgumentException("a short " + fields[0] + " line");
    }
    return fields;
  }

  /** The plugin's name in messages. */
  public String name() {
    return name;
  }

  /** Whether the plugin overrides the method of {@link Plugin} with this name. */
  public boolean hasHook(String method) {
    return hooks.contains(method);
  }

  /** Whether it has {@code load} or {@code unload}. */
  public boolean hasLifetimeHook() {
    return hasHook("load") || hasHook("unload");
  }

  /** Whether it has no hook but those. */
  public boolean hasOnlyLifetimeHooks() {
    return Set.of("load", "unload").containsAll(hooks);
  }

  /** The names of its options, without dashes. */
  public List<String> optionNames() {
    List<String> names = new ArrayList<>();
    for (Parameter option : options) {
      names.add(option.name());
    }
    return names;
  }

  /** Whether this command takes one of those. */
  public boolean offers(String option, Command command) {
    return options.stream().anyMatch(own -> own.name().equals(option) && own.isTakenBy(command));
  }

  /** Why this plugin cannot be loaded beside an earlier one, with the fix. */
  public Optional<String> clashWith(Declaration earlier) {
    if (name.equals(earlier.name)) {
      return Optional.of("a plugin named " + name + " is loaded already; remove or rename one");
    }
    for (String option : optionNames()) {
      if (earlier.optionNames().contains(option)) {
        return Optional.of(
            "its option --" + option + " is also " + earlier.name + "'s; remove or rename one");
      }
    }
    return Optional.empty();
  }

  /** The admin's arguments, as one of the plugin's records. Runs that record's constructor. */
  public <R extends Record> R arguments(Class<R> type) {
    return arguments.as(type);
  }

  /** The same for the user's options, which are given as for {@link #checkOptions}. */
  public <R extends Record> R options(Map<String, Bytes> given, Class<R> type) {
    return ParsedValues.ofOptions(options, given).as(type);
  }

  /**
   * Picks this plugin's options from all that the user gave, by their names without dashes. An
   * option that stood alone has an empty value. Runs none of the plugin's code.
   *
   * @throws Refusal for a bad value
   */
  public void checkOptions(Map<String, Bytes> given) {
    ParsedValues.ofOptions(options, given);
  }
}

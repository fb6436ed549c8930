package org.stepfence.bridge.loading;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.stepfence.api.Bytes;
import org.stepfence.api.Plugin;
import org.stepfence.api.Refusal;
import org.stepfence.spi.ConfigLine.Setting;
import org.stepfence.spi.Text;

/** A plugin's declaration, with the admin's arguments. Immutable. */
public final class Declared {
  private final Declaration declaration;
  private final Values arguments;

  Declared(Declaration declaration, List<Setting> given) throws UnusablePlugin {
    this.declaration = declaration;
    this.arguments = Arguments.check(declaration, given);
  }

  /**
   * For a class that is loaded already and marked {@code @SpankPlugin}.
   *
   * @throws IllegalArgumentException if it has no declaration, or the arguments do not fit that
   */
  public static Declared of(Class<? extends Plugin> plugin, Map<String, String> arguments) {
    List<Setting> settings = new ArrayList<>();
    for (Map.Entry<String, String> argument : arguments.entrySet()) {
      settings.add(new Setting(argument.getKey(), argument.getValue()));
    }
    try {
      return new Declared(Declaration.read(plugin.getClassLoader(), plugin.getName()), settings);
    } catch (UnusablePlugin e) {
      throw new IllegalArgumentException(e.getMessage(), e);
    }
  }

  /** The plugin's name in messages. */
  public String name() {
    return declaration.name();
  }

  long checksum() {
    return declaration.checksum();
  }

  /** Whether the plugin overrides the method of {@link Plugin} with this name. */
  public boolean hasHook(String method) {
    return declaration.hooks().contains(method);
  }

  /** The names of its options, without dashes. */
  public List<String> optionNames() {
    List<String> names = new ArrayList<>();
    for (Parameter option : declaration.options()) {
      names.add(option.name());
    }
    return names;
  }

  /** Why this plugin cannot be loaded beside an earlier one, with the fix. */
  public Optional<String> clashWith(Declared earlier) {
    if (name().equals(earlier.name())) {
      return Optional.of("a plugin named " + name() + " is loaded already; remove or rename one");
    }
    for (String option : optionNames()) {
      if (earlier.optionNames().contains(option)) {
        return Optional.of(
            "its option --" + option + " is also " + earlier.name() + "'s; remove or rename one");
      }
    }
    return Optional.empty();
  }

  /** The admin's arguments. */
  public Values arguments() {
    return arguments;
  }

  /**
   * Picks this plugin's options from all that the user gave, by their names without dashes. An
   * option that stood alone has an empty value.
   *
   * @throws Refusal for a bad value
   */
  public Values options(Map<String, Bytes> given) {
    Map<String, Object> parsed = new HashMap<>();
    for (Parameter option : declaration.options()) {
      Bytes value = given.get(option.name());
      if (value != null) {
        try {
          parsed.put(option.name(), option.type().parse(value));
        } catch (IllegalArgumentException e) {
          throw new Refusal(
              "invalid --"
                  + option.name()
                  + "="
                  + Text.quoted(value.toString())
                  + ": "
                  + e.getMessage());
        }
      }
    }
    return new Values("@Option", declaration.options(), parsed);
  }
}

package org.stepfence.bridge.loading;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.stepfence.api.Bytes;
import org.stepfence.spi.ConfigLine.Setting;
import org.stepfence.spi.Text;

/** Holds the arguments of a {@code Plugin=} line against the plugin's declaration. */
final class Arguments {
  private Arguments() {}

  static ParsedValues check(List<Parameter> parameters, List<Setting> given) throws UnusablePlugin {
    Map<String, Parameter> known = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    for (Parameter argument : parameters) {
      known.put(argument.name(), argument);
    }
    List<String> problems = new ArrayList<>();
    Map<String, String> texts = new HashMap<>();
    for (Setting setting : given) {
      Parameter argument = known.get(setting.key());
      if (argument == null) {
        problems.add(unknown(setting.key(), known.keySet()));
      } else if (texts.put(argument.name(), setting.value()) != null) {
        problems.add("the argument " + argument.name() + " is given twice; keep one");
      }
    }
    Map<String, Object> parsed = new HashMap<>();
    for (Parameter argument : parameters) {
      String name = argument.name();
      if (texts.containsKey(name) || !argument.byDefault().isEmpty()) {
        String text = texts.getOrDefault(name, argument.byDefault());
        try {
          parsed.put(name, argument.type().parse(Bytes.of(text)));
        } catch (IllegalArgumentException e) {
          problems.add("invalid " + name + "=" + Text.quoted(text) + ": " + e.getMessage());
        }
      } else if (argument.isRequired()) {
        problems.add("an argument is missing; add " + name + "= (" + argument.help() + ")");
      }
    }
    if (!problems.isEmpty()) {
      throw new UnusablePlugin(problems);
    }
    return new ParsedValues("@Argument", parameters, parsed);
  }

  private static String unknown(String key, Set<String> declared) {
    List<String> names = new ArrayList<>(declared);
    names.add(PluginLine.OPTIONAL);
    return "unknown argument "
        + Text.quoted(key)
        + "; the nearest is "
        + Text.nearest(key, names)
        + " (it takes "
        + String.join(", ", names)
        + ")";
  }
}

package org.stepfence.bridge.loading;

import java.lang.reflect.Constructor;
import java.lang.reflect.RecordComponent;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.stepfence.api.Bytes;
import org.stepfence.api.Refusal;
import org.stepfence.spi.ConfigLine.Setting;
import org.stepfence.spi.Scalar;
import org.stepfence.spi.Text;

/** A plugin's checked options or arguments. Checking runs none of its code. */
record ParsedValues(String annotation, List<Parameter> parameters, Map<String, Object> parsed) {
  /** As {@link Declaration#checkOptions}. */
  static ParsedValues ofOptions(List<Parameter> options, Map<String, Bytes> given) {
    Map<String, Object> parsed = new HashMap<>();
    for (Parameter option : options) {
      Bytes value = given.get(option.name());
      if (value != null) {
        try {
          parsed.put(option.name(), option.type().parse(value));
        } catch (IllegalArgumentException e) {
          String shown = option.name() + "=" + Text.quoted(value.toString());
          throw new Refusal("invalid --" + shown + ": " + e.getMessage());
        }
      }
    }
    return new ParsedValues("@Option", options, parsed);
  }

  /** From a {@code Plugin=} line. Gathers every mistake before it throws. */
  static ParsedValues ofArguments(List<Parameter> arguments, List<Setting> given)
      throws UnusablePlugin {
    Map<String, String> names = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    for (Parameter argument : arguments) {
      names.put(argument.name(), argument.name());
    }
    List<String> problems = new ArrayList<>();
    Map<String, String> texts = new HashMap<>();
    for (Setting setting : given) {
      String name = names.get(setting.key());
      if (name == null) {
        problems.add(unknown(setting.key(), names.keySet()));
      } else if (texts.put(name, setting.value()) != null) {
        problems.add("the argument " + name + " is given twice; keep one");
      }
    }
    Map<String, Object> parsed = new HashMap<>();
    for (Parameter argument : arguments) {
      String name = argument.name();
      if (texts.containsKey(name) || !argument.byDefault().isEmpty()) {
        String text = texts.getOrDefault(name, argument.byDefault());
        try {
          parsed.put(name, argument.type().parse(Bytes.of(text)));
        } catch (IllegalArgumentException e) {
          problems.add("invalid " + name + "=" + Text.quoted(text) + ": " + e.getMessage());
        }
      } else if (!argument.wrapped() && argument.type().kind() != Scalar.FLAG) {
        problems.add("an argument is missing; add " + name + "= (" + argument.help() + ")");
      }
    }
    if (!problems.isEmpty()) {
      throw new UnusablePlugin(problems.toArray(new String[0]));
    }
    return new ParsedValues("@Argument", arguments, parsed);
  }

  private static String unknown(String key, Set<String> declared) {
    List<String> names = new ArrayList<>(declared);
    names.add(PluginLine.OPTIONAL);
    return "unknown argument %s; the nearest is %s (it takes %s)"
        .formatted(Text.quoted(key), Text.nearest(key, names), String.join(", ", names));
  }

  /**
   * The values as one of the plugin's records. This runs the record's constructor, which is the
   * plugin's code, and lets through what that throws.
   *
   * @throws IllegalArgumentException if the plugin declares no such record
   */
  <R extends Record> R as(Class<R> type) {
    try {
      List<Object> components = new ArrayList<>();
      for (Parameter parameter : parameters) {
        if (parameter.owner().equals(type.getName())) {
          components.add(component(parameter, type.getClassLoader()));
        }
      }
      if (components.isEmpty()) {
        throw new IllegalArgumentException(
            type.getName() + " is not a record of " + annotation + "s nested in the plugin");
      }
      return canonicalConstructor(type).newInstance(components.toArray());
    } catch (ReflectiveOperationException e) {
      if (e.getCause() instanceof RuntimeException thrown) {
        throw thrown;
      }
      throw new IllegalStateException("cannot make a " + type.getName(), e);
    }
  }

  private Object component(Parameter parameter, ClassLoader loader) throws ClassNotFoundException {
    Object value = parsed.get(parameter.name());
    if (value == null) {
      // Only a flag can be both absent and no Optional.
      return parameter.wrapped() ? Optional.empty() : false;
    }
    Object resolved = parameter.type().resolve(value, loader);
    return parameter.wrapped() ? Optional.of(resolved) : resolved;
  }

  private static <R> Constructor<R> canonicalConstructor(Class<R> type)
      throws NoSuchMethodException {
    RecordComponent[] components = type.getRecordComponents();
    Class<?>[] types = new Class<?>[components.length];
    for (int i = 0; i < types.length; i++) {
      types[i] = components[i].getType();
    }
    Constructor<R> constructor = type.getDeclaredConstructor(types);
    constructor.setAccessible(true);
    return constructor;
  }
}

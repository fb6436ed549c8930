package org.stepfence.bridge.loading;

import java.lang.reflect.Constructor;
import java.lang.reflect.RecordComponent;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** A plugin's checked options or arguments. */
final class ParsedValues {
  private final String annotation;
  private final List<Parameter> parameters;
  private final Map<String, Object> parsed;

  ParsedValues(String annotation, List<Parameter> parameters, Map<String, Object> parsed) {
    this.annotation = annotation;
    this.parameters = parameters;
    this.parsed = parsed;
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

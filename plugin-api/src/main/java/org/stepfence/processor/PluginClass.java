package org.stepfence.processor;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import javax.annotation.processing.ProcessingEnvironment;
import javax.lang.model.element.Element;
import javax.lang.model.element.ExecutableElement;
import javax.lang.model.element.Modifier;
import javax.lang.model.element.NestingKind;
import javax.lang.model.element.RecordComponentElement;
import javax.lang.model.element.TypeElement;
import javax.lang.model.util.ElementFilter;
import javax.lang.model.util.Elements;
import javax.lang.model.util.Types;
import org.stepfence.api.Argument;
import org.stepfence.api.Option;
import org.stepfence.api.Plugin;
import org.stepfence.api.SpankPlugin;
import org.stepfence.spi.BuiltInPlugin;

/** A class marked {@link SpankPlugin}, and its declaration. docs/plugins.md gives the format. */
final class PluginClass {
  private static final int LARGEST_DECLARATION = 1 << 16;

  final Elements elements;
  final Types types;
  final TypeElement type;

  /** With those that it inherits. */
  final List<ExecutableElement> methods;

  /** All methods of {@link Plugin}, by name. */
  final Map<String, ExecutableElement> hooks = new TreeMap<>();

  PluginClass(ProcessingEnvironment environment, TypeElement type) {
    this.elements = environment.getElementUtils();
    this.types = environment.getTypeUtils();
    this.type = type;
    this.methods = ElementFilter.methodsIn(elements.getAllMembers(type));
    for (ExecutableElement hook :
        ElementFilter.methodsIn(named(Plugin.class).getEnclosedElements())) {
      hooks.put(hook.getSimpleName().toString(), hook);
    }
  }

  String binaryName() {
    return elements.getBinaryName(type).toString();
  }

  /** The built-in plugin has a factory of its own, so it is no service. */
  boolean isBuiltIn() {
    return isA(type, BuiltInPlugin.class);
  }

  String declaration() throws Mistake {
    String name = Objects.requireNonNull(type.getAnnotation(SpankPlugin.class)).name();
    Mistake.unless(
        isA(type, Plugin.class), type, "a @SpankPlugin must implement " + Plugin.class.getName());
    Mistake.unless(
        name.matches("[a-z0-9][a-z0-9-]{0,63}"),
        type,
        "the name '" + name + "' must be 1 to 64 lower-case letters, digits and hyphens");
    Mistake.unless(
        isBuiltIn() || isInstantiable(),
        type,
        "a @SpankPlugin must be a public class, neither abstract nor inner, with a public"
            + " constructor that takes no parameters");
    List<String> lines = new ArrayList<>();
    lines.add("stepfence-plugin\t1");
    lines.add("name\t" + name);
    lines.add("class\t" + binaryName());
    hooks.keySet().stream().filter(this::overrides).forEach(hook -> lines.add("hook\t" + hook));
    lines.addAll(parameters());
    String text = String.join("\n", lines) + "\n";
    Mistake.unless(
        text.getBytes(UTF_8).length <= LARGEST_DECLARATION,
        type,
        "the declaration is over 64 KiB; shorten the help texts");
    return text;
  }

  boolean isA(Element element, Class<?> supertype) {
    return types.isAssignable(element.asType(), named(supertype).asType());
  }

  TypeElement named(Class<?> known) {
    return elements.getTypeElement(known.getName());
  }

  private boolean isInstantiable() {
    Set<Modifier> modifiers = type.getModifiers();
    return modifiers.contains(Modifier.PUBLIC)
        && !modifiers.contains(Modifier.ABSTRACT)
        && (type.getNestingKind() == NestingKind.TOP_LEVEL || modifiers.contains(Modifier.STATIC))
        && ElementFilter.constructorsIn(type.getEnclosedElements()).stream()
            .anyMatch(
                c -> c.getParameters().isEmpty() && c.getModifiers().contains(Modifier.PUBLIC));
  }

  boolean overrides(String hook) {
    return methods.stream().anyMatch(method -> elements.overrides(method, hooks.get(hook), type));
  }

  private List<String> parameters() throws Mistake {
    List<String> lines = new ArrayList<>();
    Set<String> taken = new HashSet<>();
    for (TypeElement record : ElementFilter.typesIn(type.getEnclosedElements())) {
      List<? extends RecordComponentElement> components = record.getRecordComponents();
      long options = components.stream().filter(c -> c.getAnnotation(Option.class) != null).count();
      long arguments =
          components.stream().filter(c -> c.getAnnotation(Argument.class) != null).count();
      if (options + arguments == 0) {
        continue;
      }
      Mistake.unless(
          Math.min(options, arguments) == 0 && options + arguments == components.size(),
          record,
          "either every component of this record is an @Option, or every one is an @Argument");
      for (RecordComponentElement component : components) {
        Component parameter = Component.of(component);
        Mistake.unless(
            taken.add(parameter.kind() + " " + parameter.name().toLowerCase(Locale.ROOT)),
            component,
            "the " + parameter.kind() + " '" + parameter.name() + "' is declared twice");
        Mistake.unless(
            isBuiltIn() || parameter.option() == null || !parameter.name().startsWith("fence-"),
            component,
            "options that start with 'fence-' are stepfence's own; choose another name");
        lines.add(parameter.line(elements));
      }
    }
    return lines;
  }
}

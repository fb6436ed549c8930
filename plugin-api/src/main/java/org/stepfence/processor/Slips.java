package org.stepfence.processor;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import javax.annotation.processing.ProcessingEnvironment;
import javax.lang.model.element.Element;
import javax.lang.model.element.ExecutableElement;
import javax.lang.model.element.Modifier;
import javax.lang.model.element.TypeElement;
import javax.lang.model.type.TypeKind;
import javax.lang.model.util.ElementFilter;
import javax.lang.model.util.Elements;
import javax.lang.model.util.Types;
import org.stepfence.api.Hook;
import org.stepfence.api.Option;
import org.stepfence.api.Plugin;
import org.stepfence.spi.BuiltInPlugin;
import org.stepfence.spi.SlurmOptions;
import org.stepfence.spi.Text;

/** Finds what compiles in a plugin but is unlikely to be meant. */
final class Slips {
  /** The cause and the fix of a warning. */
  record Slip(Element where, String message) {}

  private final Elements elements;
  private final Types types;
  private final TypeElement type;
  private final List<ExecutableElement> methods;
  private final Map<String, ExecutableElement> hooks = new TreeMap<>();

  Slips(ProcessingEnvironment environment, TypeElement type) {
    this.elements = environment.getElementUtils();
    this.types = environment.getTypeUtils();
    this.type = type;
    this.methods = ElementFilter.methodsIn(elements.getAllMembers(type));
    for (ExecutableElement hook :
        ElementFilter.methodsIn(named(Plugin.class).getEnclosedElements())) {
      hooks.put(hook.getSimpleName().toString(), hook);
    }
  }

  List<Slip> find() {
    return Stream.concat(methods.stream().map(this::missedHook), options().map(Slips::abbreviation))
        .flatMap(Optional::stream)
        .filter(slip -> !isSuppressed(slip.where()))
        .toList();
  }

  private Optional<Slip> missedHook(ExecutableElement method) {
    String name = method.getSimpleName().toString();
    boolean takesHook =
        method.getParameters().size() == 1
            && types.isAssignable(
                method.getParameters().get(0).asType(), named(Hook.class).asType());
    boolean looksLikeHook =
        method.getModifiers().contains(Modifier.PUBLIC)
            && method.getReturnType().getKind() == TypeKind.VOID;
    if (method.getModifiers().contains(Modifier.PRIVATE) || isStepfences(method)) {
      return Optional.empty();
    }
    return Text.close(name.replace("_", ""), hooks.keySet())
        .filter(near -> takesHook || (looksLikeHook && near.equalsIgnoreCase(name)))
        .map(hooks::get)
        // Beside the real hook, such a method is its helper.
        .filter(hook -> methods.stream().noneMatch(other -> elements.overrides(other, hook, type)))
        .map(
            hook ->
                new Slip(
                    method,
                    name
                        + " overrides no hook, so it is never called; write "
                        + hook.getSimpleName()
                        + "("
                        + types.asElement(hook.getParameters().get(0).asType()).getSimpleName()
                        + "), with @Override"));
  }

  /** Whether an interface of ours declares the method, or one that it overrides. */
  private boolean isStepfences(ExecutableElement method) {
    return ElementFilter.methodsIn(elements.getAllMembers(named(BuiltInPlugin.class))).stream()
        .anyMatch(ours -> ours.equals(method) || elements.overrides(method, ours, type));
  }

  private Stream<? extends Element> options() {
    return ElementFilter.typesIn(type.getEnclosedElements()).stream()
        .flatMap(record -> record.getRecordComponents().stream());
  }

  private static Optional<Slip> abbreviation(Element component) {
    return Optional.ofNullable(component.getAnnotation(Option.class))
        .flatMap(option -> SlurmOptions.abbreviationTakenBy(option.name()))
        .map(message -> new Slip(component, message));
  }

  /** So that a build with {@code -Werror} can keep what its author does mean. */
  private static boolean isSuppressed(Element element) {
    for (Element at = element; at != null; at = at.getEnclosingElement()) {
      SuppressWarnings suppressed = at.getAnnotation(SuppressWarnings.class);
      if (suppressed != null && List.of(suppressed.value()).contains("stepfence")) {
        return true;
      }
    }
    return false;
  }

  private TypeElement named(Class<?> known) {
    return elements.getTypeElement(known.getName());
  }
}

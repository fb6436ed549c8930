package org.stepfence.processor;

import java.util.List;
import java.util.Optional;
import java.util.function.BiConsumer;
import javax.lang.model.element.Element;
import javax.lang.model.element.ExecutableElement;
import javax.lang.model.element.Modifier;
import javax.lang.model.element.TypeElement;
import javax.lang.model.type.TypeKind;
import javax.lang.model.util.ElementFilter;
import org.stepfence.api.Hook;
import org.stepfence.api.Option;
import org.stepfence.spi.BuiltInPlugin;
import org.stepfence.spi.SlurmOptions;
import org.stepfence.spi.Text;

/**
 * Finds what compiles in a plugin but is unlikely to be meant.
 *
 * @param warn hears of each place, with the cause and the fix
 */
record Slips(PluginClass plugin, BiConsumer<Element, String> warn) {
  void find() {
    for (ExecutableElement method : plugin.methods) {
      if (!method.getModifiers().contains(Modifier.PRIVATE) && !isStepfences(method)) {
        missedHook(method).ifPresent(message -> report(method, message));
      }
    }
    for (TypeElement record : ElementFilter.typesIn(plugin.type.getEnclosedElements())) {
      for (Element component : record.getRecordComponents()) {
        Optional.ofNullable(component.getAnnotation(Option.class))
            .flatMap(option -> SlurmOptions.abbreviationTakenBy(option.name()))
            .ifPresent(message -> report(component, message));
      }
    }
  }

  private Optional<String> missedHook(ExecutableElement method) {
    String name = method.getSimpleName().toString();
    boolean takesHook =
        method.getParameters().size() == 1 && plugin.isA(method.getParameters().get(0), Hook.class);
    boolean looksLikeHook =
        method.getModifiers().contains(Modifier.PUBLIC)
            && method.getReturnType().getKind() == TypeKind.VOID;
    return Text.close(name.replace("_", ""), plugin.hooks.keySet())
        .filter(near -> takesHook || (looksLikeHook && near.equalsIgnoreCase(name)))
        // Beside the real hook, such a method is its helper.
        .filter(near -> !plugin.overrides(near))
        .map(plugin.hooks::get)
        .map(hook -> name + " overrides no hook, so it is never called; write " + form(hook));
  }

  private String form(ExecutableElement hook) {
    Element parameter = plugin.types.asElement(hook.getParameters().get(0).asType());
    return hook.getSimpleName() + "(" + parameter.getSimpleName() + "), with @Override";
  }

  /** Whether an interface of ours declares the method, or one that it overrides. */
  private boolean isStepfences(ExecutableElement method) {
    return ElementFilter.methodsIn(plugin.elements.getAllMembers(plugin.named(BuiltInPlugin.class)))
        .stream()
        .anyMatch(
            ours -> ours.equals(method) || plugin.elements.overrides(method, ours, plugin.type));
  }

  /**
   * A warning can be suppressed, so that a build with {@code -Werror} keeps what its author does
   * mean.
   */
  private void report(Element element, String message) {
    for (Element at = element; at != null; at = at.getEnclosingElement()) {
      SuppressWarnings suppressed = at.getAnnotation(SuppressWarnings.class);
      if (suppressed != null && List.of(suppressed.value()).contains("stepfence")) {
        return;
      }
    }
    warn.accept(element, message);
  }
}

package org.stepfence.processor;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.OutputStream;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import javax.annotation.processing.AbstractProcessor;
import javax.annotation.processing.RoundEnvironment;
import javax.lang.model.SourceVersion;
import javax.lang.model.element.Element;
import javax.lang.model.element.ElementKind;
import javax.lang.model.element.TypeElement;
import javax.lang.model.util.ElementFilter;
import javax.tools.Diagnostic;
import javax.tools.StandardLocation;
import org.stepfence.api.Argument;
import org.stepfence.api.Option;
import org.stepfence.api.Plugin;
import org.stepfence.api.SpankPlugin;

/**
 * Writes each {@link SpankPlugin}'s declaration, and the entry that {@code ServiceLoader} reads.
 */
public final class PluginProcessor extends AbstractProcessor {
  private final Set<String> providers = new TreeSet<>();

  /** For javac. */
  public PluginProcessor() {}

  @Override
  public Set<String> getSupportedAnnotationTypes() {
    return Set.of(SpankPlugin.class.getName(), Option.class.getName(), Argument.class.getName());
  }

  @Override
  public SourceVersion getSupportedSourceVersion() {
    return SourceVersion.latestSupported();
  }

  @Override
  @SuppressWarnings("DoNotClaimAnnotations") // Unclaimed, they warn under -Xlint:processing.
  public boolean process(Set<? extends TypeElement> annotations, RoundEnvironment round) {
    for (Element component :
        round.getElementsAnnotatedWithAny(Set.of(Option.class, Argument.class))) {
      Element record = owner(component);
      if (owner(record).getAnnotation(SpankPlugin.class) == null) {
        report(
            Diagnostic.Kind.ERROR,
            record,
            "a record of @Options or @Arguments must be nested in the @SpankPlugin class");
      }
    }
    for (TypeElement type :
        ElementFilter.typesIn(round.getElementsAnnotatedWith(SpankPlugin.class))) {
      try {
        PluginClass plugin = new PluginClass(processingEnv, type);
        write("META-INF/stepfence/" + plugin.binaryName(), plugin.declaration(), type);
        new Slips(plugin, (where, slip) -> report(Diagnostic.Kind.WARNING, where, slip)).find();
        if (!plugin.isBuiltIn()) {
          providers.add(plugin.binaryName());
        }
      } catch (Mistake e) {
        report(Diagnostic.Kind.ERROR, e.where, String.valueOf(e.getMessage()));
      }
    }
    if (round.processingOver() && !providers.isEmpty()) {
      write("META-INF/services/" + Plugin.class.getName(), String.join("\n", providers) + "\n");
    }
    return true;
  }

  private static Element owner(Element member) {
    return Objects.requireNonNull(member.getEnclosingElement());
  }

  private void write(String name, String text, Element... origin) {
    try (OutputStream out =
        processingEnv
            .getFiler()
            .createResource(StandardLocation.CLASS_OUTPUT, "", name, origin)
            .openOutputStream()) {
      out.write(text.getBytes(UTF_8));
    } catch (IOException e) {
      processingEnv
          .getMessager()
          .printMessage(Diagnostic.Kind.ERROR, "cannot write " + name + ": " + e);
    }
  }

  private void report(Diagnostic.Kind kind, Element where, String message) {
    // javac 17 knows no source position for a record's component.
    boolean isComponent = where.getKind() == ElementKind.RECORD_COMPONENT;
    processingEnv
        .getMessager()
        .printMessage(
            kind,
            isComponent ? where.getSimpleName() + ": " + message : message,
            isComponent ? owner(where) : where);
  }
}

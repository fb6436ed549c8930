package org.stepfence.apicheck;

import static japicmp.model.JApiCompatibilityChangeType.METHOD_ABSTRACT_ADDED_IN_IMPLEMENTED_INTERFACE;
import static japicmp.model.JApiCompatibilityChangeType.METHOD_ABSTRACT_NOW_DEFAULT;
import static org.assertj.core.api.Assertions.assertThat;

import japicmp.cmp.JApiCmpArchive;
import japicmp.cmp.JarArchiveComparator;
import japicmp.cmp.JarArchiveComparatorOptions;
import japicmp.model.AccessModifier;
import japicmp.model.JApiBehavior;
import japicmp.model.JApiClass;
import japicmp.model.JApiCompatibility;
import japicmp.model.JApiMethod;
import java.io.File;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.spi.ToolProvider;
import java.util.stream.Stream;
import javassist.CtClass;
import javassist.CtMethod;
import javassist.Modifier;
import javassist.NotFoundException;
import javassist.bytecode.AnnotationDefaultAttribute;

/** Finds the changes after which an older plugin would not link, or not compile. */
final class Breaks {
  private final List<String> found = new ArrayList<>();

  private Breaks() {}

  static List<String> between(Path oldJar, Path newJar) {
    var options = new JarArchiveComparatorOptions();
    options.setAccessModifier(AccessModifier.PROTECTED);
    options.setClassPathMode(JarArchiveComparatorOptions.ClassPathMode.TWO_SEPARATE_CLASSPATHS);
    options.setOldClassPath(classPath(oldJar));
    options.setNewClassPath(classPath(newJar));
    List<JApiClass> types =
        new JarArchiveComparator(options).compare(archive(oldJar), archive(newJar));
    assertThat(types).as("types in %s", oldJar).anyMatch(type -> type.getOldClass().isPresent());

    Breaks breaks = new Breaks();
    types.stream().filter(type -> type.getOldClass().isPresent()).forEach(breaks::check);
    return breaks.found;
  }

  /** Runs one of the JDK's tools. */
  static void run(String tool, Object... arguments) {
    String[] words = Stream.of(arguments).map(Object::toString).toArray(String[]::new);
    assertThat(ToolProvider.findFirst(tool).orElseThrow().run(System.out, System.err, words))
        .as(tool)
        .isZero();
  }

  private void check(JApiClass type) {
    String name = type.getFullyQualifiedName();
    note(name, type);
    note(name, type.getSuperclass());
    type.getInterfaces().forEach(each -> note(name + ", " + each.getFullyQualifiedName(), each));
    type.getConstructors().stream()
        .filter(each -> !wasHidden(each))
        .forEach(each -> checkCall(name, each));
    type.getGenericTemplates().forEach(each -> note(name, each));
    type.getFields().forEach(each -> note(name + "." + each.getName(), each));
    boolean annotation = type.getNewClass().filter(CtClass::isAnnotation).isPresent();
    for (JApiMethod method : type.getMethods()) {
      String member = name + "." + method.getName();
      if (annotation) {
        checkElement(member, method);
      } else {
        checkMethod(member, method);
      }
    }
    // japicmp overlooks a default for a method that comes with a new supertype.
    if (type.getNewClass().isPresent()
        && unimplemented(type.getOldClass().orElseThrow())
            .containsAll(unimplemented(type.getNewClass().orElseThrow()))) {
      found.removeIf((name + ": " + METHOD_ABSTRACT_ADDED_IN_IMPLEMENTED_INTERFACE)::equals);
    }
    // japicmp does not look at this.
    if (isSealed(type.getNewClass()) && !isSealed(type.getOldClass())) {
      found.add(name + ": CLASS_NOW_SEALED");
    }
  }

  /** To japicmp an annotation's element is an abstract method, with or without a default. */
  private void checkElement(String member, JApiMethod element) {
    boolean wasRequired = isRequired(element.getOldMethod());
    if (isRequired(element.getNewMethod()) && !wasRequired) {
      found.add(member + ": ELEMENT_NOW_REQUIRED");
    }
    if (element.getOldMethod().isPresent()) {
      checkMethod(member, element);
    }
  }

  private void checkMethod(String member, JApiMethod method) {
    if (!wasHidden(method)) {
      checkCall(member, method);
      note(member, method.getReturnType());
    }
  }

  private void checkCall(String member, JApiBehavior call) {
    note(member, call);
    call.getParameters().forEach(each -> note(member, each));
    call.getGenericTemplates().forEach(each -> note(member, each));
  }

  private void note(String where, JApiCompatibility part) {
    part.getCompatibilityChanges().stream()
        .filter(change -> !change.isBinaryCompatible() || !change.isSourceCompatible())
        // Compatible by the language specification, 13.5.7.
        .filter(change -> change.getType() != METHOD_ABSTRACT_NOW_DEFAULT)
        .forEach(change -> found.add(where + ": " + change.getType()));
  }

  private static boolean wasHidden(JApiBehavior call) {
    AccessModifier was = call.getAccessModifier().getOldModifier().orElse(AccessModifier.PUBLIC);
    return was.getLevel() < AccessModifier.PROTECTED.getLevel();
  }

  /** The abstract methods of the type, and those of its interfaces that it does not declare. */
  private static Set<String> unimplemented(CtClass type) {
    Set<String> methods = new HashSet<>();
    try {
      for (CtClass parent : type.getInterfaces()) {
        methods.addAll(unimplemented(parent));
      }
    } catch (NotFoundException e) {
      throw new IllegalStateException(e);
    }
    for (CtMethod method : type.getDeclaredMethods()) {
      String signature = method.getName() + method.getSignature();
      if (Modifier.isAbstract(method.getModifiers())) {
        methods.add(signature);
      } else {
        methods.remove(signature);
      }
    }
    return methods;
  }

  private static boolean isRequired(Optional<CtMethod> element) {
    return element.filter(e -> e.getAttribute(AnnotationDefaultAttribute.tag) == null).isPresent();
  }

  private static boolean isSealed(Optional<CtClass> type) {
    return type.filter(t -> !t.isEnum() && t.getAttribute("PermittedSubclasses") != null)
        .isPresent();
  }

  private static JApiCmpArchive archive(Path jar) {
    return new JApiCmpArchive(jar.toFile(), jar.getFileName().toString());
  }

  /** Ours comes after the jar, for the supertypes in JUnit. */
  private static List<String> classPath(Path jar) {
    String entries = jar + File.pathSeparator + System.getProperty("java.class.path");
    return List.of(entries.split(File.pathSeparator, -1));
  }
}

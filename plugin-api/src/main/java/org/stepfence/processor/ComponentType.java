package org.stepfence.processor;

import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import javax.lang.model.element.ElementKind;
import javax.lang.model.element.RecordComponentElement;
import javax.lang.model.element.TypeElement;
import javax.lang.model.type.DeclaredType;
import javax.lang.model.type.TypeMirror;
import org.jspecify.annotations.Nullable;
import org.stepfence.api.WordOr;
import org.stepfence.spi.Scalar;

/** A component's type, taken apart: at most {@code Optional<WordOr<List<SCALAR>>>}. */
record ComponentType(
    boolean optional, boolean wordOr, boolean list, Scalar scalar, Optional<TypeElement> enumType) {

  static ComponentType of(RecordComponentElement component) throws Mistake {
    TypeMirror whole = component.asType();
    Optional<TypeMirror> inOptional = inside(Optional.class, whole);
    Optional<TypeMirror> inWordOr = inside(WordOr.class, inOptional.orElse(whole));
    TypeMirror several = inWordOr.or(() -> inOptional).orElse(whole);
    Optional<TypeMirror> inList = inside(List.class, several);
    TypeMirror one = inList.orElse(several);
    Optional<TypeElement> enumType =
        element(one).filter(type -> type.getKind() == ElementKind.ENUM);
    Scalar scalar = enumType.isPresent() ? Scalar.ENUM : scalar(name(one));
    if (scalar == null || (inList.isPresent() && !scalar.isNumeric() && scalar != Scalar.STRING)) {
      throw new Mistake(
          component,
          "the type "
              + whole
              + " cannot be read from text; use Boolean, Integer, Long, Double, String, Bytes,"
              + " Size, Duration, an enum, a List of numbers, sizes, durations or strings,"
              + " or a WordOr of one of these");
    }
    ComponentType type =
        new ComponentType(
            inOptional.isPresent(), inWordOr.isPresent(), inList.isPresent(), scalar, enumType);
    List<String> choices = type.choices();
    Mistake.unless(
        enumType.isEmpty()
            || (String.join("", choices).matches("[a-z0-9-]+")
                && Set.copyOf(choices).size() == choices.size()),
        component,
        "the enum needs constants of ASCII letters, digits and underscores that differ in more than case");
    return type;
  }

  private static @Nullable Scalar scalar(String type) {
    return switch (type) {
      case "boolean" -> Scalar.FLAG;
      case "java.lang.Boolean" -> Scalar.BOOLEAN;
      case "int", "java.lang.Integer" -> Scalar.INT;
      case "long", "java.lang.Long" -> Scalar.LONG;
      case "double", "java.lang.Double" -> Scalar.DOUBLE;
      case "org.stepfence.api.Size" -> Scalar.SIZE;
      case "java.time.Duration" -> Scalar.DURATION;
      case "java.lang.String" -> Scalar.STRING;
      case "org.stepfence.api.Bytes" -> Scalar.BYTES;
      case "java.nio.file.Path" -> Scalar.PATH;
      default -> null;
    };
  }

  /** An enum's constants as users write them. */
  List<String> choices() {
    return enumType.stream()
        .flatMap(type -> type.getEnclosedElements().stream())
        .filter(member -> member.getKind() == ElementKind.ENUM_CONSTANT)
        .map(member -> member.getSimpleName().toString().toLowerCase(Locale.ROOT).replace('_', '-'))
        .toList();
  }

  private static Optional<TypeMirror> inside(Class<?> wrapper, TypeMirror type) {
    return type instanceof DeclaredType declared && name(type).equals(wrapper.getName())
        ? declared.getTypeArguments().stream().findFirst().map(TypeMirror.class::cast)
        : Optional.empty();
  }

  private static String name(TypeMirror type) {
    return element(type)
        .map(element -> element.getQualifiedName().toString())
        .orElse(type.getKind().name().toLowerCase(Locale.ROOT));
  }

  private static Optional<TypeElement> element(TypeMirror type) {
    return type instanceof DeclaredType declared
        ? Optional.of((TypeElement) declared.asElement())
        : Optional.empty();
  }
}

package org.stepfence.processor;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.regex.Pattern;
import javax.lang.model.element.RecordComponentElement;
import javax.lang.model.element.TypeElement;
import javax.lang.model.util.Elements;
import org.stepfence.api.Argument;
import org.stepfence.api.Option;
import org.stepfence.spi.SlurmOptions;

/** A record's component that is an {@link Option} or an {@link Argument}. */
record Component(
    RecordComponentElement element,
    boolean isOption,
    String name,
    String help,
    String label,
    String byDefault,
    long min,
    long max,
    List<String> words,
    String pattern,
    String expected,
    Audience audience) {
  /** Slurm's SPANK_OPTION_MAXLEN. */
  private static final int LONGEST_NAME = 75;

  /** Slurm formats an option's name and label in a buffer of one line. */
  private static final int LONGEST_LABEL = 40;

  /** The words that a {@code Plugin=} line keeps for itself. */
  private static final List<String> RESERVED = List.of("optional", "plugin");

  static Component of(RecordComponentElement element) {
    Option o = element.getAnnotation(Option.class);
    if (o != null) {
      return new Component(
          element,
          true,
          o.name(),
          o.help(),
          o.label(),
          "",
          o.min(),
          o.max(),
          List.of(o.words()),
          o.pattern(),
          o.expected(),
          Audience.of(o));
    }
    Argument a = Objects.requireNonNull(element.getAnnotation(Argument.class));
    String name = a.name().isEmpty() ? element.getSimpleName().toString() : a.name();
    return new Component(
        element,
        false,
        name,
        a.help(),
        "",
        a.byDefault(),
        a.min(),
        a.max(),
        List.of(a.words()),
        "",
        "",
        Audience.ALL);
  }

  String kind() {
    return isOption ? "option" : "argument";
  }

  String line(Elements elements) throws Mistake {
    ComponentType type = ComponentType.of(element);
    checkTexts();
    checkAgainst(type);
    audience.check(element);
    return String.join(
            "\t",
            kind(),
            name,
            type.scalar().name().toLowerCase(Locale.ROOT),
            type.list() ? "list" : "one",
            Long.toString(Math.max(min, type.scalar().least())),
            Long.toString(Math.min(max, type.scalar().greatest())),
            String.join(",", words),
            pattern.isEmpty() ? String.join(",", type.choices()) : pattern + "," + expected,
            label.isEmpty() ? labelAfter(type) : label,
            help.strip().replaceAll("\\s+", " "),
            elements.getBinaryName((TypeElement) element.getEnclosingElement()),
            type.optional() ? "optional" : "plain",
            type.enumType().<CharSequence>map(elements::getBinaryName).orElse(""),
            byDefault)
        + audience.fields();
  }

  private String labelAfter(ComponentType type) {
    String one =
        switch (type.scalar()) {
          case FLAG -> "";
          case BOOLEAN -> "yes|no";
          case INT, LONG -> "N";
          case DOUBLE -> "NUMBER";
          case SIZE -> "SIZE";
          case DURATION -> "TIME";
          case ENUM -> String.join("|", type.choices());
          case STRING, BYTES -> "TEXT";
          case PATH -> "PATH";
        };
    List<String> forms = new ArrayList<>(words);
    forms.add(0, type.list() ? one + "[," + one + "...]" : one);
    String all = String.join("|", forms);
    return all.length() <= LONGEST_LABEL ? all : "VALUE";
  }

  private void checkTexts() throws Mistake {
    if (isOption) {
      require(
          name.matches("[a-z][a-z0-9-]*") && name.length() <= LONGEST_NAME,
          "the name '"
              + name
              + "' must be up to 75 lower-case letters, digits and hyphens, and start with a letter");
      require(
          !SlurmOptions.has(name),
          "--" + name + " is an option of Slurm itself; choose another name");
    } else {
      require(
          name.matches("[A-Za-z][A-Za-z0-9_-]*"),
          "the name '"
              + name
              + "' must be letters, digits, hyphens and underscores, and start with a letter");
      require(
          !RESERVED.contains(name.toLowerCase(Locale.ROOT)),
          "the argument '" + name + "' is stepfence's own; choose another name");
    }
    require(!help.isBlank(), "help must say what this " + kind() + " does");
    require(label.length() <= LONGEST_LABEL, "a label has at most 40 characters");
    require(
        (help.replaceAll("\\s", "") + label + byDefault + pattern + expected)
            .chars()
            .noneMatch(Character::isISOControl),
        "help, label, byDefault, pattern and expected must hold no control characters");
    for (String word : words) {
      require(
          word.matches("[a-z][a-z0-9-]*"),
          "the word '" + word + "' must be lower-case letters, digits and hyphens");
    }
  }

  private void checkAgainst(ComponentType type) throws Mistake {
    Scalar scalar = type.scalar();
    require(
        !isOption || type.optional() || scalar == Scalar.FLAG,
        "a user may leave an option out, so it must be an Optional, or a boolean for a flag");
    require(
        !isOption || scalar != Scalar.PATH, "only an @Argument can be a Path; use String or Bytes");
    require(
        !type.optional() || byDefault.isEmpty(),
        "with byDefault it is never empty; drop the Optional");
    require(
        pattern.isEmpty() == expected.isEmpty(),
        "a pattern needs expected, and expected needs a pattern");
    require(
        pattern.isEmpty() || (scalar == Scalar.STRING && !pattern.contains(",")),
        "a pattern is for a String, and has no comma");
    try {
      Pattern.compile(pattern);
    } catch (IllegalArgumentException e) {
      require(false, "the pattern is no regular expression");
    }
    require(type.wordOr() == !words.isEmpty(), "a WordOr needs words, and words need a WordOr");
    require(
        scalar.isNumeric() || (min == Long.MIN_VALUE && max == Long.MAX_VALUE),
        "min and max are for numbers, sizes and durations");
    require(
        Math.max(min, scalar.least()) <= Math.min(max, scalar.greatest()),
        "no value of this type lies between min and max");
  }

  private void require(boolean holds, String message) throws Mistake {
    Mistake.unless(holds, element, message);
  }
}

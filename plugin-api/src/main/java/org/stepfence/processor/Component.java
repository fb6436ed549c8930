package org.stepfence.processor;

import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.regex.Pattern;
import javax.lang.model.element.RecordComponentElement;
import javax.lang.model.element.TypeElement;
import javax.lang.model.util.Elements;
import org.jspecify.annotations.Nullable;
import org.stepfence.api.Argument;
import org.stepfence.api.Command;
import org.stepfence.api.Option;
import org.stepfence.spi.Scalar;
import org.stepfence.spi.SlurmOptions;

/**
 * A record's component that is an {@link Option} or an {@link Argument}.
 *
 * @param option null for an argument
 */
record Component(
    RecordComponentElement element,
    @Nullable Option option,
    String name,
    String help,
    String byDefault,
    long min,
    long max,
    List<String> words) {
  /** Slurm's SPANK_OPTION_MAXLEN. */
  private static final int LONGEST_NAME = 75;

  /** Slurm formats an option's name and label in a buffer of one line. */
  private static final int LONGEST_LABEL = 40;

  /** The words that a {@code Plugin=} line keeps for itself. */
  private static final List<String> RESERVED = List.of("optional", "plugin");

  /** In the order of their help texts in a declaration. */
  private static final List<Command> COMMANDS =
      List.of(Command.SRUN, Command.SBATCH, Command.SALLOC, Command.SCRONTAB);

  static Component of(RecordComponentElement element) {
    Option o = element.getAnnotation(Option.class);
    if (o != null) {
      return new Component(
          element, o, o.name(), o.help(), "", o.min(), o.max(), List.of(o.words()));
    }
    Argument a = Objects.requireNonNull(element.getAnnotation(Argument.class));
    String name = a.name().isEmpty() ? element.getSimpleName().toString() : a.name();
    return new Component(
        element, null, name, a.help(), a.byDefault(), a.min(), a.max(), List.of(a.words()));
  }

  String kind() {
    return option != null ? "option" : "argument";
  }

  String line(Elements elements) throws Mistake {
    ComponentType type = ComponentType.of(element);
    if (option != null) {
      checkOption(option, type);
    } else {
      checkArgument(type);
    }
    checkEither(type);

    return String.join(
            "\t",
            kind(),
            name,
            type.scalar().name().toLowerCase(Locale.ROOT),
            type.list() ? "list" : "one",
            Long.toString(Math.max(min, type.scalar().least)),
            Long.toString(Math.min(max, type.scalar().greatest)),
            String.join(",", words),
            String.join(
                ",",
                option == null || option.pattern().isEmpty()
                    ? type.choices()
                    : List.of(option.pattern(), option.expected())),
            option == null || option.label().isEmpty() ? labelAfter(type) : option.label(),
            oneLine(help),
            elements.getBinaryName((TypeElement) element.getEnclosingElement()),
            type.optional() ? "optional" : "plain",
            type.enumType().<CharSequence>map(elements::getBinaryName).orElse(""),
            byDefault)
        + (option == null ? "" : audience(option));
  }

  private String labelAfter(ComponentType type) {
    String one =
        type.scalar() == Scalar.ENUM ? String.join("|", type.choices()) : type.scalar().label;
    List<String> forms = new ArrayList<>(words);
    forms.add(0, type.list() ? one + "[," + one + "...]" : one);
    String all = String.join("|", forms);
    return all.length() <= LONGEST_LABEL ? all : "VALUE";
  }

  /** The commands that take it, and each command's own help; nothing if all are alike. */
  private String audience(Option option) throws Mistake {
    List<Command> commands = List.of(option.commands());
    require(!commands.isEmpty(), "commands is empty; name one, or leave it out for all");
    Map<Command, String> helps = new EnumMap<>(Command.class);
    for (Option.Help own : option.helpIn()) {
      Command command = own.command();
      String text = oneLine(own.text());
      require(
          commands.contains(command),
          "helpIn names " + command + ", which does not take this option; add it to commands");
      require(helps.put(command, text) == null, "helpIn names " + command + " twice; keep one");
      require(
          !text.isEmpty() && isPlain(text),
          "the help for "
              + command
              + " must say what this option does, with no control characters");
    }
    StringJoiner names = new StringJoiner(",");
    StringJoiner texts = new StringJoiner("\t");
    for (Command command : COMMANDS) {
      if (commands.contains(command)) {
        names.add(command.name().toLowerCase(Locale.ROOT));
      }
      texts.add(helps.getOrDefault(command, ""));
    }
    return commands.containsAll(COMMANDS) && helps.isEmpty() ? "" : "\t" + names + "\t" + texts;
  }

  private void checkOption(Option option, ComponentType type) throws Mistake {
    require(
        name.matches("[a-z][a-z0-9-]*") && name.length() <= LONGEST_NAME,
        "the name '"
            + name
            + "' must be up to 75 lower-case letters, digits and hyphens, and start with a letter");
    require(
        !SlurmOptions.has(name),
        "--" + name + " is an option of Slurm itself; choose another name");
    require(option.label().length() <= LONGEST_LABEL, "a label has at most 40 characters");
    require(
        type.optional() || type.scalar() == Scalar.FLAG,
        "a user may leave an option out, so it must be an Optional, or a boolean for a flag");
    require(type.scalar() != Scalar.PATH, "only an @Argument can be a Path; use String or Bytes");
    String pattern = option.pattern();
    require(
        pattern.isEmpty() == option.expected().isEmpty(),
        "a pattern needs expected, and expected needs a pattern");
    require(
        pattern.isEmpty() || (type.scalar() == Scalar.STRING && !pattern.contains(",")),
        "a pattern is for a String, and has no comma");
    try {
      Pattern.compile(pattern);
    } catch (IllegalArgumentException e) {
      throw new Mistake(element, "the pattern is no regular expression");
    }
  }

  private void checkArgument(ComponentType type) throws Mistake {
    require(
        name.matches("[A-Za-z][A-Za-z0-9_-]*"),
        "the name '"
            + name
            + "' must be letters, digits, hyphens and underscores, and start with a letter");
    require(
        !RESERVED.contains(name.toLowerCase(Locale.ROOT)),
        "the argument '" + name + "' is stepfence's own; choose another name");
    require(
        !type.optional() || byDefault.isEmpty(),
        "with byDefault it is never empty; drop the Optional");
  }

  private void checkEither(ComponentType type) throws Mistake {
    require(!help.isBlank(), "help must say what this " + kind() + " does");
    String texts =
        option == null ? byDefault : option.label() + option.pattern() + option.expected();
    require(
        isPlain(help.replaceAll("\\s", "") + texts),
        "help, label, byDefault, pattern and expected must hold no control characters");
    for (String word : words) {
      require(
          word.matches("[a-z][a-z0-9-]*"),
          "the word '" + word + "' must be lower-case letters, digits and hyphens");
    }
    require(type.wordOr() == !words.isEmpty(), "a WordOr needs words, and words need a WordOr");
    Scalar scalar = type.scalar();
    require(
        scalar.isNumeric() || (min == Long.MIN_VALUE && max == Long.MAX_VALUE),
        "min and max are for numbers, sizes and durations");
    require(
        Math.max(min, scalar.least) <= Math.min(max, scalar.greatest),
        "no value of this type lies between min and max");
  }

  private static String oneLine(String text) {
    return text.strip().replaceAll("\\s+", " ");
  }

  private static boolean isPlain(String text) {
    return text.chars().noneMatch(Character::isISOControl);
  }

  private void require(boolean holds, String message) throws Mistake {
    Mistake.unless(holds, element, message);
  }
}

package org.stepfence.processor;

import static java.util.stream.Collectors.joining;

import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import javax.lang.model.element.Element;
import org.stepfence.api.Command;
import org.stepfence.api.Option;

/** The commands that take an option, and the help texts that some have of their own. */
record Audience(List<Command> commands, List<Option.Help> helps) {
  /** The order of their texts in a declaration. */
  private static final List<Command> ORDER =
      List.of(Command.SRUN, Command.SBATCH, Command.SALLOC, Command.SCRONTAB);

  static final Audience ALL = new Audience(ORDER, List.of());

  static Audience of(Option option) {
    return new Audience(List.of(option.commands()), List.of(option.helpIn()));
  }

  void check(Element where) throws Mistake {
    Mistake.unless(
        !commands.isEmpty(), where, "commands is empty; name one, or leave it out for all");
    Set<Command> helped = EnumSet.noneOf(Command.class);
    for (Option.Help help : helps) {
      Command command = help.command();
      Mistake.unless(
          commands.contains(command),
          where,
          "helpIn names " + command + ", which does not take this option; add it to commands");
      Mistake.unless(helped.add(command), where, "helpIn names " + command + " twice; keep one");
      Mistake.unless(
          !help.text().isBlank() && oneLine(help).chars().noneMatch(Character::isISOControl),
          where,
          "the help for "
              + command
              + " must say what this option does, with no control characters");
    }
  }

  /** The last fields of the option's line, each after its tab; none if all commands are alike. */
  String fields() {
    if (commands.containsAll(ORDER) && helps.isEmpty()) {
      return "";
    }
    StringBuilder fields = new StringBuilder("\t");
    fields.append(
        ORDER.stream()
            .filter(commands::contains)
            .map(command -> command.name().toLowerCase(Locale.ROOT))
            .collect(joining(",")));
    for (Command command : ORDER) {
      fields.append('\t');
      helps.stream()
          .filter(help -> help.command() == command)
          .forEach(help -> fields.append(oneLine(help)));
    }
    return fields.toString();
  }

  private static String oneLine(Option.Help help) {
    return help.text().strip().replaceAll("\\s+", " ");
  }
}

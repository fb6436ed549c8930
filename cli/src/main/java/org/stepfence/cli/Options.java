package org.stepfence.cli;

import java.util.List;
import java.util.Optional;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;

/**
 * Declares options as fields, in the order of the help. picocli's annotations would do the same,
 * but reading them takes longer than all the rest of a command.
 */
abstract class Options {
  static final String NODE_HELP = "Slurm's name for the node (default: this machine's).";

  /** What the command line has for an option or a parameter, once it is parsed. */
  record Value<T>(ArgSpec spec) {
    Optional<T> get() {
      return Optional.ofNullable(spec.getValue());
    }

    T orElse(T byDefault) {
      return get().orElse(byDefault);
    }

    boolean isGiven() {
      return get().isPresent() && !get().get().equals(false);
    }
  }

  final CommandSpec spec = CommandSpec.wrapWithoutInspection(this);

  /** A short and a long name have a space between them. */
  static OptionSpec.Builder named(String names, String help) {
    return OptionSpec.builder(names.split(" ", -1)).description(help);
  }

  <T> Value<T> add(ArgSpec argument) {
    spec.add(argument);
    return new Value<>(argument);
  }

  Value<Boolean> flag(String names, String help) {
    return add(named(names, help).build());
  }

  <T> Value<T> option(Class<T> type, String names, String label, String help) {
    return add(named(names, help).paramLabel(label).type(type).build());
  }

  /** Its values have commas between them. */
  <T> Value<List<T>> list(Class<T> type, String names, String label, String help) {
    return add(
        named(names, help)
            .paramLabel(label)
            .type(List.class)
            .auxiliaryTypes(type)
            .splitRegex(",")
            .build());
  }

  static void require(boolean holds, String mistake) {
    if (!holds) {
      throw Exit.USAGE.because(mistake);
    }
  }

  static int inRange(String option, int value, int least, int most) {
    require(
        value >= least && value <= most,
        "cannot use " + option + "=" + value + ": give a number from " + least + " to " + most);
    return value;
  }
}

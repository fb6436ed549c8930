package org.stepfence.cli;

import java.util.function.Function;
import org.stepfence.api.Size;
import org.stepfence.proctrack.config.Setting.TaskMemory;
import org.stepfence.proctrack.query.Target;
import org.stepfence.spi.Text;
import picocli.CommandLine.TypeConversionException;

/** Turns words of the command line into values, or says what to write instead. */
final class Converters {
  private Converters() {}

  static Size size(String text) {
    return convert(text, Size::parse);
  }

  static Target target(String text) {
    return convert(text, Target::parse);
  }

  static TaskMemory taskMemory(String text) {
    return convert(text, TaskMemory::parse);
  }

  static <T> T convert(String text, Function<String, T> parser) {
    try {
      return parser.apply(text);
    } catch (IllegalArgumentException e) {
      throw new TypeConversionException(Text.quoted(text) + ": " + e.getMessage());
    }
  }

  static void requireRange(String option, long value, long least, long most) {
    if (value < least || value > most) {
      throw new CommandException(
          Exit.USAGE,
          "cannot use " + option + "=" + value + ": give a number from " + least + " to " + most);
    }
  }
}

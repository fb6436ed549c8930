package org.stepfence.bridge.loading;

import java.util.List;
import java.util.Locale;
import org.stepfence.api.Command;
import org.stepfence.spi.Scalar;

/**
 * A declared option or argument.
 *
 * @param owner the binary name of the record of which it is a component
 * @param wrapped whether the component is an {@code Optional}
 * @param byDefault empty for none
 * @param commands those that take it, in lower case; empty for all
 */
record Parameter(
    String name,
    String owner,
    boolean wrapped,
    ValueType type,
    String byDefault,
    String help,
    List<String> commands) {

  /** From the fields of a declaration's line. */
  static Parameter of(String[] fields) {
    ValueType type =
        new ValueType(
            Scalar.valueOf(fields[2].toUpperCase(Locale.ROOT)),
            fields[3].equals("list"),
            Long.parseLong(fields[4]),
            Long.parseLong(fields[5]),
            list(fields[6]),
            list(fields[7]),
            fields[12]);
    return new Parameter(
        fields[1],
        fields[10],
        fields[11].equals("optional"),
        type,
        fields[13],
        fields[9],
        list(fields.length > 14 ? fields[14] : ""));
  }

  boolean isTakenBy(Command command) {
    return commands.isEmpty() || commands.contains(command.name().toLowerCase(Locale.ROOT));
  }

  private static List<String> list(String field) {
    return field.isEmpty() ? List.of() : List.of(field.split(",", -1));
  }
}

package org.stepfence.proctrack.plan;

import java.util.Locale;

/**
 * {@code --fence-signal}.
 *
 * @param toScript whether the batch script gets it, rather than the step
 * @param name without SIG; a number if it was given as one
 */
public record MemorySignal(boolean toScript, String name, int number, int percent) {
  public static final String PATTERN =
      "(B:)?((SIG)?(HUP|INT|QUIT|ABRT|KILL|USR1|USR2|ALRM|TERM|CONT|STOP|TSTP|URG|XCPU)|[1-9]|[1-5][0-9]|6[0-4])@[1-9][0-9]?%";
  public static final String EXPECTED =
      "a signal's name or number, @, and 1% to 99%, such as USR1@80%; or B:USR1@80% for the batch script";

  /** The text matches {@link #PATTERN}. */
  public static MemorySignal parse(String text) {
    String[] parts =
        text.toUpperCase(Locale.ROOT).replaceFirst("^(B:)?(SIG)?", "").split("[@%]", -1);
    return new MemorySignal(
        text.charAt(1) == ':', parts[0], numberOf(parts[0]), Integer.parseInt(parts[1]));
  }

  // Linux has these on x86, Arm, POWER and RISC-V alike.
  private static int numberOf(String name) {
    return switch (name) {
      case "HUP" -> 1;
      case "INT" -> 2;
      case "QUIT" -> 3;
      case "ABRT" -> 6;
      case "KILL" -> 9;
      case "USR1" -> 10;
      case "USR2" -> 12;
      case "ALRM" -> 14;
      case "TERM" -> 15;
      case "CONT" -> 18;
      case "STOP" -> 19;
      case "TSTP" -> 20;
      case "URG" -> 23;
      case "XCPU" -> 24;
      default -> Integer.parseInt(name);
    };
  }

  @Override
  public String toString() {
    return Character.isDigit(name.charAt(0)) ? "signal " + name : "SIG" + name;
  }
}

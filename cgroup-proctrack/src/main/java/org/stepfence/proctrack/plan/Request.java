package org.stepfence.proctrack.plan;

import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.stepfence.api.Size;
import org.stepfence.proctrack.config.Setting.OomPolicy;
import org.stepfence.proctrack.config.Setting.TaskMemory;

/** The user's {@code --fence-*} options. */
public record Request(
    Optional<TaskMemory> taskMemory,
    Optional<Size> minTaskMemory,
    Optional<OomPolicy> onOom,
    Optional<Boolean> report,
    Optional<MemorySignal> signal,
    List<Size> retrySizes) {

  /** The request of a user who gives no option. */
  public static final Request NO_OPTIONS =
      new Request(
          Optional.empty(),
          Optional.empty(),
          Optional.empty(),
          Optional.empty(),
          Optional.empty(),
          List.of());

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

    // From number 1 on. Linux has these on x86, Arm, POWER and RISC-V alike.
    private static final List<String> NAMES =
        List.of(
            "HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM STKFLT CHLD CONT STOP TSTP TTIN TTOU URG XCPU"
                .split(" ", -1));

    /** The text matches {@link #PATTERN}. */
    public static MemorySignal parse(String text) {
      String[] parts =
          text.toUpperCase(Locale.ROOT).replaceFirst("^(B:)?(SIG)?", "").split("[@%]", -1);
      return new MemorySignal(
          text.charAt(1) == ':',
          parts[0],
          NAMES.contains(parts[0]) ? NAMES.indexOf(parts[0]) + 1 : Integer.parseInt(parts[0]),
          Integer.parseInt(parts[1]));
    }

    @Override
    public String toString() {
      return Character.isDigit(name.charAt(0)) ? "signal " + name : "SIG" + name;
    }
  }
}

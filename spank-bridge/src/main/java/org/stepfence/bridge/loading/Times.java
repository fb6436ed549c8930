package org.stepfence.bridge.loading;

import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.stepfence.spi.Scalar;

/** Reads a duration in the formats of Slurm's {@code --time}, or with units. */
public final class Times {

  private static final Pattern FORM =
      Pattern.compile("([0-9]{1,9}-)?[0-9]{1,9}(:[0-9]{1,9}){0,2}|([0-9]{1,9}[dhms]){1,4}");
  private static final Pattern PART = Pattern.compile("([0-9]+)([dhms])?");
  private static final String UNITS = "dhms";
  private static final long[] SECONDS = {86_400, 3600, 60, 1};

  private Times() {}

  /**
   * The bounds are in seconds.
   *
   * @throws IllegalArgumentException with the cause and the fix
   */
  public static Duration parse(String ascii, long min, long max) {
    String text = ascii.toLowerCase(Locale.ROOT);
    long seconds =
        List.of("-1", "infinite", "unlimited").contains(text)
            ? Scalar.DURATION.greatest
            : seconds(text);
    if (seconds < min) {
      throw new IllegalArgumentException("too short; write at least " + exactly(min));
    }
    if (seconds > max) {
      throw new IllegalArgumentException("too long; write at most " + exactly(max));
    }
    return Duration.ofSeconds(seconds);
  }

  private static long seconds(String text) {
    if (!FORM.matcher(text).matches()) {
      throw new IllegalArgumentException(
          "not a time; write MINUTES, M:S, H:M:S, D-H, D-H:M, D-H:M:S, or units as in 30s, 5m, 2h,"
              + " 1d or 1h30m");
    }
    // Without letters, the separators tell the first number's unit, and each next one is smaller.
    int unit = text.contains("-") ? 0 : text.indexOf(':') != text.lastIndexOf(':') ? 1 : 2;
    long seconds = 0;
    for (Matcher part = PART.matcher(text); part.find(); unit++) {
      String letter = part.group(2);
      seconds +=
          Long.parseLong(part.group(1)) * SECONDS[letter == null ? unit : UNITS.indexOf(letter)];
    }
    return seconds;
  }

  private static String exactly(long seconds) {
    int unit = 0;
    while (seconds % SECONDS[unit] != 0) {
      unit++;
    }
    return Long.toString(seconds / SECONDS[unit]) + UNITS.charAt(unit);
  }
}

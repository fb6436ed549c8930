package org.stepfence.cli;

import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The value of {@code --since}. */
final class Since {
  private static final Pattern AGO =
      Pattern.compile("([0-9]{1,5}) ?(m|min|h|hours?|d|days?|w|weeks?)");

  private Since() {}

  /** Throws {@link IllegalArgumentException} with the fix. */
  static Instant parse(String text, Instant now, ZoneId zone) {
    Matcher ago = AGO.matcher(text.strip().toLowerCase(Locale.ROOT));
    if (ago.matches()) {
      Duration unit =
          switch (ago.group(2).charAt(0)) {
            case 'm' -> Duration.ofMinutes(1);
            case 'h' -> Duration.ofHours(1);
            case 'd' -> Duration.ofDays(1);
            default -> Duration.ofDays(7);
          };
      return Collections.max(
          List.of(Instant.EPOCH, now.minus(unit.multipliedBy(Long.parseLong(ago.group(1))))));
    }
    try {
      String time = text.strip();
      Instant since =
          LocalDateTime.parse(time.contains("T") ? time : time + "T00:00").atZone(zone).toInstant();
      if (since.isAfter(now)) {
        throw new IllegalArgumentException("that is in the future; give an earlier time");
      }
      return since;
    } catch (DateTimeException e) {
      throw new IllegalArgumentException(
          "not a time; write one such as 30m, 12h, 7d, 2w, 2026-12-01 or 2026-12-01T08:00", e);
    }
  }
}

package org.stepfence.accounting;

import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A job as people name it: {@code 1030}, which may be a whole array, {@code 1030_2} or {@code
 * 1034+1}.
 *
 * @param part empty, or the separator with its number
 */
public record JobId(long number, String part) {
  public static JobId of(long number) {
    return new JobId(number, "");
  }

  /** Throws {@link IllegalArgumentException} with the cause and the fix. */
  public static JobId parse(String text) {
    Matcher form = Pattern.compile("([0-9]{1,10})(?:([_+])([0-9]{1,10}))?").matcher(text.strip());
    if (!form.matches()) {
      throw new IllegalArgumentException("not a job; write one such as 1030, 1030_2 or 1034+1");
    }
    return new JobId(
        Long.parseLong(form.group(1)),
        form.group(2) == null ? "" : form.group(2) + Long.parseLong(form.group(3)));
  }

  /** Whether it means the job with this id of its own, which Slurm shows under this name. */
  public boolean covers(long id, @Nullable String shown) {
    return part.isEmpty()
        ? id == number || (shown != null && shown.startsWith(number + "_"))
        : toString().equals(shown);
  }

  @Override
  public String toString() {
    return number + part;
  }
}

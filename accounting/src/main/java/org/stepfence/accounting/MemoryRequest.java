package org.stepfence.accounting;

import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * One of Slurm's memory options, with its value.
 *
 * @param per {@code node}, {@code cpu} or {@code gpu}
 */
public record MemoryRequest(String per, long bytes) {
  public static final String NODE = "node";
  public static final String CPU = "cpu";
  public static final String GPU = "gpu";
  private static final Pattern OPTION =
      Pattern.compile("--mem(?:-per-(cpu|gpu))?=([1-9][0-9]{0,8})([mg])");

  /** Reads what {@link #toString} writes. */
  public static Optional<MemoryRequest> parse(String option) {
    Matcher form = OPTION.matcher(option.toLowerCase(Locale.ROOT));
    return form.matches()
        ? Optional.of(
            new MemoryRequest(
                Objects.requireNonNullElse(form.group(1), NODE).intern(),
                Long.parseLong(form.group(2)) << (form.group(3).equals("g") ? 30 : 20)))
        : Optional.empty();
  }

  public boolean isPerNode() {
    return per.equals(NODE);
  }

  String option() {
    return isPerNode() ? "--mem" : "--mem-per-" + per;
  }

  /** The value as Slurm takes it. */
  String size() {
    long mebibytes = bytes >> 20;
    return mebibytes > 0 && mebibytes % 1024 == 0 ? mebibytes / 1024 + "G" : mebibytes + "M";
  }

  @Override
  public String toString() {
    return option() + "=" + size();
  }
}

package org.stepfence.accounting;

import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.stepfence.api.Size;

/**
 * A job whose reservation {@code stepfence size} has lowered.
 *
 * @param asked its user's option
 * @param reservedBytes the value that the option has in Slurm
 */
public record Sized(MemoryRequest asked, long reservedBytes) {
  private static final Pattern WORDS =
      Pattern.compile(
          " sized_from=(\\S+) sized_to=([1-9][0-9]{0,8})M\\b", Pattern.CASE_INSENSITIVE);

  /** Finds the {@link #words} in a line of ours. */
  static Optional<Sized> in(String line) {
    Matcher words = WORDS.matcher(line);
    return line.startsWith(JobDigest.START) && words.find()
        ? MemoryRequest.parse(words.group(1))
            .map(asked -> new Sized(asked, Long.parseLong(words.group(2)) << 20))
        : Optional.empty();
  }

  String words() {
    return " sized_from=" + asked + " sized_to=" + (reservedBytes >> 20) + "M";
  }

  /** The job's {@code AdminComment}, until its summary takes that place. */
  public String note() {
    return JobDigest.START.strip() + words();
  }

  public MemoryRequest reserved() {
    return new MemoryRequest(asked.per(), reservedBytes);
  }

  /** What a part of the reservation would have been of the request, in whole MiB. */
  public Size asAsked(Size reserved) {
    return new Size((reserved.mebibytes() * (asked.bytes() >> 20) / (reservedBytes >> 20)) << 20);
  }

  String text() {
    return reserved()
        + ", since that is what such jobs have needed; it could use all that it asked for";
  }
}

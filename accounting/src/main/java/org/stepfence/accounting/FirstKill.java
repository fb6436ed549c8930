package org.stepfence.accounting;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URLDecoder;
import java.net.URLEncoder;
import java.time.Instant;
import org.jspecify.annotations.Nullable;
import org.stepfence.api.Size;
import org.stepfence.spi.Text;

/**
 * As much of a run's first kill as answers why it died.
 *
 * @param time in ISO 8601 and UTC
 * @param limit the kind, or {@code unknown} with 0 bytes
 */
public record FirstKill(
    String time,
    String node,
    String step,
    String limit,
    long limitBytes,
    @Nullable String process) {

  public static FirstKill of(KillRecord kill) {
    LimitRecord hit = kill.limit();
    return new FirstKill(
        kill.time(),
        kill.node(),
        kill.step(),
        hit == null ? "unknown" : hit.kind(),
        hit == null ? 0 : hit.bytes(),
        kill.process());
  }

  FirstKill earlier(FirstKill other) {
    return Instant.parse(other.time).isBefore(Instant.parse(time)) ? other : this;
  }

  /** One word of a comment. Only the process's name is a user's text. */
  String encode() {
    return String.join(
        ",",
        Long.toString(Instant.parse(time).getEpochSecond()),
        node,
        step,
        limit,
        JobDigest.mebibytes(limitBytes),
        process == null
            ? ""
            : URLEncoder.encode(process, UTF_8).replace("+", "%20").replace("*", "%2A"));
  }

  /** Throws {@link IllegalArgumentException} if the word is damaged. */
  static FirstKill decode(String word) {
    String[] parts = word.split(",", -1);
    if (parts.length < 6) {
      throw new IllegalArgumentException("too few parts in " + word);
    }
    return new FirstKill(
        Instant.ofEpochSecond(Integer.toUnsignedLong(Integer.parseUnsignedInt(parts[0])))
            .toString(),
        parts[1],
        parts[2],
        parts[3],
        Size.parse(parts[4]).bytes(),
        parts[5].isEmpty() ? null : URLDecoder.decode(parts[5], UTF_8));
  }

  String text() {
    return Entry.local(time)
        + " on "
        + node
        + ", step "
        + step
        + ": "
        + (process == null ? "a process" : Text.quoted(process))
        + " at "
        + LimitRecord.nameOf(limit)
        + (limitBytes == 0 ? "" : " of " + new Size(limitBytes));
  }
}

package org.stepfence.api;

import java.math.BigDecimal;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * An amount of memory, from 0 to {@link #LARGEST} bytes.
 *
 * @param bytes the amount in bytes
 */
public record Size(long bytes) implements Comparable<Size> {
  /** The largest size in bytes: 1 EiB. */
  public static final long LARGEST = 1L << 60;

  /** No memory at all, which is not the same as no limit. */
  public static final Size ZERO = new Size(0);

  private static final String UNITS = "KMGT";
  private static final int LONGEST_TEXT = 40;
  // So many MiB always fit, and need no BigDecimal.
  private static final int MOST_PLAIN_DIGITS = 12;

  /** Rejects an amount out of range. */
  public Size {
    if (bytes < 0 || bytes > LARGEST) {
      throw new IllegalArgumentException(bytes + " bytes is not a size from 0 to 1 EiB");
    }
  }

  /** That many MiB. */
  public static Size ofMebibytes(long mebibytes) {
    return new Size(Math.multiplyExact(mebibytes, 1L << 20));
  }

  static Optional<Size> ofSlurm(long mebibytes) {
    return mebibytes == 0 ? Optional.empty() : Optional.of(ofMebibytes(mebibytes));
  }

  /**
   * Reads a size: digits, with a decimal point if need be, then nothing for MiB, or K, M, G or T in
   * any case, with or without {@code B} or {@code iB}. All units are powers of 1024, and spaces may
   * stand before them. A part of a byte is dropped.
   *
   * @throws IllegalArgumentException with a message that names the cause and the fix
   */
  public static Size parse(String text) {
    String size = text.strip().toUpperCase(Locale.ROOT);
    int end = 0;
    while (end < size.length() && "0123456789.".indexOf(size.charAt(end)) >= 0) {
      end++;
    }
    String number = size.substring(0, end);
    if (end == size.length() && end > 0 && end <= MOST_PLAIN_DIGITS && number.indexOf('.') < 0) {
      return ofMebibytes(Long.parseLong(number));
    }
    String unit = end == size.length() ? "M" : size.substring(end).strip();
    int power = UNITS.indexOf(unit.charAt(0)) + 1;
    if (size.length() > LONGEST_TEXT
        || power == 0
        || !List.of("", "B", "IB").contains(unit.substring(1))
        || number.replace(".", "").isEmpty()
        || number.indexOf('.') != number.lastIndexOf('.')) {
      throw new IllegalArgumentException(
          "not a size; write MiB, or a number with K, M, G or T, such as 512, 4G or 1.5G");
    }
    BigDecimal bytes = new BigDecimal(number).multiply(BigDecimal.valueOf(1L << (10 * power)));
    if (bytes.compareTo(BigDecimal.valueOf(LARGEST)) > 0) {
      throw new IllegalArgumentException("too large; a size is at most 1048576T");
    }
    return new Size(bytes.longValue());
  }

  /** The whole MiB in this size. */
  public long mebibytes() {
    return bytes >> 20;
  }

  @Override
  public int compareTo(Size other) {
    return Long.compare(bytes, other.bytes);
  }

  /** For people: {@code 512 KiB}, {@code 1200 MiB} or {@code 64 GiB}, rounded to the nearest. */
  @Override
  public String toString() {
    if (bytes > 0 && bytes < 1L << 20) {
      return (bytes + 512) / 1024 + " KiB";
    }
    long mebibytes = (bytes + (1L << 19)) >> 20;
    if (mebibytes < 10 * 1024) {
      return mebibytes + " MiB";
    }
    long tenths = (mebibytes * 10 + 512) / 1024;
    return tenths / 10 + (tenths % 10 == 0 ? "" : "." + tenths % 10) + " GiB";
  }

  // Written out, since a record's own are linked at first use, which slows an embedded JVM.
  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Size that && bytes == that.bytes;
  }

  @Override
  public int hashCode() {
    return Long.hashCode(bytes);
  }
}

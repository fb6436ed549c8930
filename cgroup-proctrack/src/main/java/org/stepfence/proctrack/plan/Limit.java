package org.stepfence.proctrack.plan;

import java.util.Optional;
import org.stepfence.accounting.LimitRecord;
import org.stepfence.api.LimitKind;
import org.stepfence.api.Size;

/**
 * A memory limit and what set it.
 *
 * @param size rounded down to whole pages, on any machine, so that it reads back as it was written
 * @param origin the option, or the key with its file and line
 */
public record Limit(Size size, LimitKind kind, String origin) {
  private static final long LARGEST_PAGE = 64 * 1024;

  public Limit {
    size = new Size(Math.max(LARGEST_PAGE, size.bytes() / LARGEST_PAGE * LARGEST_PAGE));
  }

  /** The smaller limit. In a tie it is the outer one, since raising the inner would not help. */
  static Optional<Limit> tighter(Optional<Limit> inner, Optional<Limit> outer) {
    return inner.isPresent()
            && (outer.isEmpty() || inner.get().size.compareTo(outer.get().size) < 0)
        ? inner
        : outer;
  }

  /** For state files. */
  public String encode() {
    return size.bytes() + " " + kind + " " + origin;
  }

  public static Limit decode(String text) {
    String[] parts = text.split(" ", 3);
    return new Limit(new Size(Long.parseLong(parts[0])), LimitKind.valueOf(parts[1]), parts[2]);
  }

  public LimitRecord recorded() {
    return LimitRecord.of(kind, size, origin);
  }

  /** As users are told it. */
  @Override
  public String toString() {
    return recorded().text();
  }
}

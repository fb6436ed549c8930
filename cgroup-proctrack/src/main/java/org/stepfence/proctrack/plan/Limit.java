package org.stepfence.proctrack.plan;

import java.util.Optional;
import org.stepfence.api.LimitKind;
import org.stepfence.api.Size;
import org.stepfence.proctrack.config.Assignment;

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

  /** What users call a kind of limit. */
  public static String name(LimitKind kind) {
    return switch (kind) {
      case TASK -> "the task's limit";
      case STEP -> "the step's limit";
      case JOB -> "the job's limit";
      case SITE_CAP -> "the site's cap";
      case USER_QUOTA -> "the user's quota";
      case NODE_CAP -> "the node's cap";
      case MACHINE -> "the whole machine's memory";
    };
  }

  /** As users are told it. */
  @Override
  public String toString() {
    return name(kind) + " of " + size + " (" + Assignment.forUsers(origin) + ")";
  }
}

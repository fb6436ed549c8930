package org.stepfence.accounting;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.stepfence.spi.Text;

/**
 * What would have happened to a step under {@code Enforce=no}, had it been enforced.
 *
 * @param wouldKill the limit that it passed
 * @param wouldRefuse the message with which it would not have started
 */
public record WatchOnly(@Nullable LimitRecord wouldKill, @Nullable String wouldRefuse) {
  static @Nullable WatchOnly merge(@Nullable WatchOnly one, @Nullable WatchOnly other) {
    if (one == null || other == null) {
      return one == null ? other : one;
    }
    return new WatchOnly(
        one.wouldKill == null ? other.wouldKill : one.wouldKill,
        one.wouldRefuse == null ? other.wouldRefuse : one.wouldRefuse);
  }

  List<String> lines() {
    List<String> lines = new ArrayList<>();
    if (wouldRefuse != null) {
      lines.add(
          Words.row(
              "watched",
              "with Enforce=yes it would have been refused: " + Text.printable(wouldRefuse)));
    }
    if (wouldKill != null) {
      lines.add(
          Words.row(
              "watched", "with Enforce=yes it would have been killed at " + wouldKill.text()));
    }
    return lines;
  }
}

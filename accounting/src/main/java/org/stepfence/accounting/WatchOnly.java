package org.stepfence.accounting;

import org.jspecify.annotations.Nullable;
import org.stepfence.spi.Text;

/**
 * What would have happened to a step under {@code Enforce=no}, had it been enforced.
 *
 * @param wouldKill the limit that it passed
 * @param wouldRefuse the message with which it would not have started
 */
public record WatchOnly(@Nullable LimitRecord wouldKill, @Nullable String wouldRefuse) {
  WatchOnly plus(WatchOnly other) {
    return new WatchOnly(
        wouldKill == null ? other.wouldKill : wouldKill,
        wouldRefuse == null ? other.wouldRefuse : wouldRefuse);
  }

  void addTo(Rows rows) {
    String would = "with Enforce=yes it would have been ";
    if (wouldRefuse != null) {
      rows.add("watched", would + "refused: " + Text.printable(wouldRefuse));
    }
    if (wouldKill != null) {
      rows.add("watched", would + "killed at " + wouldKill.text());
    }
  }
}

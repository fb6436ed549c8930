package org.stepfence.bridge.dispatch;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.stepfence.spi.KillNotice;

/**
 * The kills that a step's site plugins have yet to hear of. A user can cause any number, so those
 * that wait are added up, and the backlog is never more than a few calls. Thread-safe.
 */
final class PendingKills {
  /** From this many notices on, kills of different tasks are added up too. */
  private static final int MOST_APART = 8;

  private final List<KillNotice> notices = new ArrayList<>();
  private boolean draining;

  /** Whether the caller is to start a drainer, since there is none. */
  synchronized boolean add(KillNotice kill) {
    int place = notices.size() - 1;
    while (place >= 0 && !belongTogether(notices.get(place), kill)) {
      place--;
    }
    if (place < 0) {
      notices.add(kill);
    } else {
      notices.set(place, sum(notices.get(place), kill));
    }
    boolean first = !draining;
    draining = true;
    return first;
  }

  private boolean belongTogether(KillNotice one, KillNotice other) {
    return one.limitKind().equals(other.limitKind())
        && (notices.size() >= MOST_APART
            || (one.task().equals(other.task()) && one.limit().equals(other.limit())));
  }

  private static KillNotice sum(KillNotice first, KillNotice later) {
    return new KillNotice(
        first.count() + later.count(),
        first.task().equals(later.task()) ? first.task() : Optional.empty(),
        first.processName(),
        first.limitKind(),
        first.limit().equals(later.limit()) ? first.limit() : Optional.empty());
  }

  synchronized Optional<KillNotice> take() {
    return notices.isEmpty() ? Optional.empty() : Optional.of(notices.remove(0));
  }

  /** For the drainer, which must end once this is false. */
  synchronized boolean keepDraining() {
    draining = !notices.isEmpty();
    return draining;
  }
}

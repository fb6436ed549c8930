package org.stepfence.bridge.dispatch;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import org.jspecify.annotations.Nullable;
import org.stepfence.spi.StepEvent;
import org.stepfence.spi.StepEvent.Kill;

/**
 * The events that a step's site plugins have yet to hear of. A user can cause any number of kills,
 * so those that wait are added up, and the backlog is never more than a few calls. Thread-safe.
 */
final class PendingEvents {
  /** From this many on, kills of different tasks are added up too. */
  private static final int MOST_APART = 8;

  // In the order of their delivery.
  private final Queue<StepEvent> warnings = new ArrayDeque<>();
  private final List<Kill> kills = new ArrayList<>();
  private final Queue<StepEvent> summary = new ArrayDeque<>();
  private boolean draining;

  /** Whether the caller is to start a drainer, since there is none. */
  synchronized boolean add(StepEvent event) {
    if (event instanceof Kill kill) {
      addUp(kill);
    } else {
      (event instanceof StepEvent.Summary ? summary : warnings).add(event);
    }
    boolean first = !draining;
    draining = true;
    return first;
  }

  private void addUp(Kill kill) {
    for (int place = kills.size() - 1; place >= 0; place--) {
      if (belongTogether(kills.get(place), kill)) {
        kills.set(place, sum(kills.get(place), kill));
        return;
      }
    }
    kills.add(kill);
  }

  private boolean belongTogether(Kill one, Kill other) {
    return one.limitKind().equals(other.limitKind())
        && (kills.size() >= MOST_APART
            || (one.task().equals(other.task()) && one.limit().equals(other.limit())));
  }

  private static Kill sum(Kill first, Kill later) {
    return new Kill(
        first.count() + later.count(),
        first.task().equals(later.task()) ? first.task() : Optional.empty(),
        first.processName(),
        first.limitKind(),
        first.limit().equals(later.limit()) ? first.limit() : Optional.empty());
  }

  synchronized @Nullable StepEvent poll() {
    return !warnings.isEmpty()
        ? warnings.poll()
        : !kills.isEmpty() ? kills.remove(0) : summary.poll();
  }

  /** For the drainer, which must end once this is false. */
  synchronized boolean keepDraining() {
    draining = !warnings.isEmpty() || !kills.isEmpty() || !summary.isEmpty();
    return draining;
  }
}

package org.stepfence.proctrack.sizing;

import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.PriorityQueue;
import org.stepfence.accounting.waste.Run;

/** What the jobs that run on one node hold, as time goes on. */
final class Load {
  private record Held(long until, long uid, long mebibytes) {}

  private final PriorityQueue<Held> running =
      new PriorityQueue<>(Comparator.comparingLong(Held::until));
  private final Map<Long, Long> byUser = new HashMap<>();
  private long all;

  /** Drops the jobs that had ended by then. */
  Load at(long time) {
    while (!running.isEmpty() && running.element().until() <= time) {
      Held ended = running.remove();
      count(ended.uid(), -ended.mebibytes());
    }
    return this;
  }

  Load add(Run run, long mebibytes) {
    running.add(new Held(run.end(), run.facts().kind().uid(), mebibytes));
    count(run.facts().kind().uid(), mebibytes);
    return this;
  }

  private void count(long uid, long mebibytes) {
    all += mebibytes;
    byUser.merge(uid, mebibytes, (one, other) -> one + other == 0 ? null : one + other);
  }

  long all() {
    return all;
  }

  long ofUserOf(Run run) {
    return byUser.getOrDefault(run.facts().kind().uid(), 0L);
  }
}

package org.stepfence.proctrack.supervise;

import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.stepfence.proctrack.kernel.Log;

/** Warns of a failure once an hour, and of only a few, since periodic work fails periodically. */
final class Warnings {
  private static final Log LOG = new Log(Warnings.class);
  private static final int MOST_AN_HOUR = 5;

  private final String context;
  private final Set<String> given = new HashSet<>();
  private long since = System.nanoTime();

  Warnings(String context) {
    this.context = context;
  }

  /** Says whether it warned. */
  synchronized boolean of(Throwable failure) {
    if (TimeUnit.NANOSECONDS.toHours(System.nanoTime() - since) > 0) {
      since = System.nanoTime();
      given.clear();
    }
    boolean isNews = given.size() < MOST_AN_HOUR && given.add(failure.toString());
    if (isNews) {
      LOG.warn("{}: {}", context, failure.toString());
    }
    return isNews;
  }
}

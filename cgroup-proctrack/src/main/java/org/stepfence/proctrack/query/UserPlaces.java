package org.stepfence.proctrack.query;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** Counts what users have the service hold at one time, so that each fills only a few places. */
final class UserPlaces {
  private final int mostForOneUser;
  private final int mostInAll;
  private final List<Long> taken = new ArrayList<>();

  UserPlaces(int mostForOneUser, int mostInAll) {
    this.mostForOneUser = mostForOneUser;
    this.mostInAll = mostInAll;
  }

  /** Whether there was a place, which the caller must then {@link #leave}. */
  synchronized boolean enter(long uid) {
    return taken.size() < mostInAll
        && Collections.frequency(taken, uid) < mostForOneUser
        && taken.add(uid);
  }

  synchronized void leave(long uid) {
    taken.remove(Long.valueOf(uid));
  }
}

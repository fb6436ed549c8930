package org.stepfence.proctrack.supervise;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/**
 * The most memory seen in each of a few equal stretches of time, which double as the step goes on.
 */
final class Timeline {
  private static final int MOST_BARS = 40;

  private final List<Long> bars = new ArrayList<>();
  private long secondsPerBar = 1;
  private long last;

  void add(Duration sinceStart, long bytes) {
    while (sinceStart.toSeconds() / secondsPerBar >= MOST_BARS) {
      for (int i = 0; i + 1 < bars.size(); i++) {
        bars.set(i, Math.max(bars.get(i), bars.remove(i + 1)));
      }
      secondsPerBar *= 2;
    }
    int bar = (int) Math.max(0, sinceStart.toSeconds() / secondsPerBar);
    // Samples are far apart only while nothing changes.
    while (bars.size() <= bar) {
      bars.add(bars.size() == bar ? bytes : last);
    }
    bars.set(bar, Math.max(bars.get(bar), bytes));
    last = bytes;
  }

  /**
   * The last sample can be seconds old. By the end the tasks are gone, so it stands for the rest.
   */
  void end(Duration sinceStart) {
    add(sinceStart, last);
  }

  long secondsPerBar() {
    return secondsPerBar;
  }

  List<Long> bars() {
    return List.copyOf(bars);
  }
}

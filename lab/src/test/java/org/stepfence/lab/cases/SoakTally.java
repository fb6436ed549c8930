package org.stepfence.lab.cases;

import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.CopyOnWriteArrayList;

/** What a soak has seen. The run is too long to learn of one mistake at a time. */
final class SoakTally {
  final List<String> mistakes = new CopyOnWriteArrayList<>();
  final Map<String, Integer> counts = new ConcurrentSkipListMap<>();

  void count(String what) {
    counts.merge(what, 1, Integer::sum);
  }

  void check(Runnable check) {
    try {
      check.run();
    } catch (AssertionError e) {
      System.out.println("wrong: " + e.getMessage());
      mistakes.add(e.getMessage());
    }
  }
}

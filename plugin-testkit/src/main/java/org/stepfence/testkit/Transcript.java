package org.stepfence.testkit;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** What one job's hooks have said and asked for, from any thread. */
final class Transcript {
  final List<String> told = new CopyOnWriteArrayList<>();
  final List<List<String>> helpers = new CopyOnWriteArrayList<>();
  volatile boolean stepCancelled;
  volatile boolean jobCancelled;
  volatile JobResult.Fate fate = JobResult.Fate.RAN;

  void tell(String lines) {
    told.addAll(List.of(lines.split("\n", -1)));
  }
}

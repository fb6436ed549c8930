package org.stepfence.proctrack.supervise;

import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.stepfence.proctrack.kernel.Proc;
import org.stepfence.proctrack.kernel.ProcessStatus;

/**
 * The {@code oom_score_adj} that a step's processes had before the kernel was told to prefer them.
 *
 * @param earlier by pid; empty if all had 0
 */
record OomScores(Map<Long, Integer> earlier) {
  // The most that leaves a program's own 1000 apart.
  static final int LIKELY_VICTIM = 999;

  // Another number, so that the end of either cause undoes only its own.
  static final int BORROWER = 998;

  private static final int PASSES = 3;
  private static final int MOST_ANCESTORS = 64;

  static OomScores read(Proc proc, Set<Long> pids) {
    Map<Long, Integer> scores = new HashMap<>();
    for (long pid : pids) {
      proc.kernel()
          .read(Path.of("/proc/" + pid + "/oom_score_adj"))
          .ifPresent(score -> scores.put(pid, Integer.valueOf(score)));
    }
    return new OomScores(
        scores.values().stream().allMatch(score -> score == 0) ? Map.of() : scores);
  }

  /** As words of {@code PID:SCORE}, each after a space, which lift-stop-lines reads too. */
  String encode() {
    StringJoiner text = new StringJoiner(" ", " ", "").setEmptyValue("");
    earlier.forEach((pid, score) -> text.add(pid + ":" + score));
    return text.toString();
  }

  static OomScores decode(String text) {
    Map<Long, Integer> scores = new HashMap<>();
    for (String word : text.split(" ", -1)) {
      int colon = word.indexOf(':');
      if (colon > 0) {
        scores.put(
            Long.valueOf(word.substring(0, colon)), Integer.valueOf(word.substring(colon + 1)));
      }
    }
    return new OomScores(scores);
  }

  static void raise(Proc proc, Supplier<Set<Long>> processes, int to) {
    inPasses(processes, pid -> proc.replaceOomScore(pid, score -> score >= 0 && score < to, to));
  }

  void restore(Proc proc, Supplier<Set<Long>> processes, int from) {
    inPasses(
        processes,
        pid -> {
          int own = inherited(proc, pid);
          return own != from && proc.replaceOomScore(pid, score -> score == from, own);
        });
  }

  // A child that was forked meanwhile has its parent's old score.
  private static void inPasses(Supplier<Set<Long>> processes, Predicate<Long> changes) {
    for (int pass = 0; pass < PASSES; pass++) {
      if (processes.get().stream().filter(changes).toList().isEmpty()) {
        return;
      }
    }
  }

  private int inherited(Proc proc, long process) {
    long pid = process;
    for (int i = 0; !earlier.isEmpty() && !earlier.containsKey(pid) && i < MOST_ANCESTORS; i++) {
      pid = proc.status(pid).map(ProcessStatus::parent).orElse(0L);
    }
    return earlier.getOrDefault(pid, 0);
  }
}

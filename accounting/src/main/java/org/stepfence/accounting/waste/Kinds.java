package org.stepfence.accounting.waste;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.stepfence.accounting.Demand;

/** Learns from each kind's latest runs how much of its request to reserve. Pure. */
public final class Kinds {
  static final int FEWEST_RUNS = 5;
  private static final int KEPT_RUNS = 20;
  private static final int MOST_MISSES = 4;
  private static final double MORE_FOR_A_MISS = 0.25;

  /** A smaller gain is not worth a call. */
  private static final double LARGEST_PART = 0.9;

  /** For each user, so that nobody's jobs can crowd out another's. */
  private static final int MOST_KINDS = 5_000;

  /** {@code part} of the request is to be reserved, which is 1 for a kind that is left alone. */
  public record Verdict(double part, String why) {
    public static Verdict leave(String why) {
      return new Verdict(1, why);
    }

    /** For a request of this size. */
    public long mebibytesOf(long asked) {
      // A float is a little off, and that must not cost a mebibyte more.
      return (long) Math.ceil(part * asked - 0.01);
    }
  }

  /** {@code part} is its need, with a margin, as a part of its request. */
  private record Lesson(
      int job, int end, float part, boolean isGood, boolean missed, boolean stepsNameMemory) {}

  /** Each user's kinds with the one that last ran at the end, and each kind's runs likewise. */
  private final Map<Long, Map<Kind, List<Lesson>>> byUser = new HashMap<>();

  /** Runs may come in any order, and more than once. {@code reservedMib} is on its fullest node. */
  public void learn(Run run, long reservedMib) {
    Run.Facts facts = run.facts();
    if (facts.nodeAskedMib() == 0 || facts.nodeNeedMib() == 0) {
      return;
    }
    boolean missed =
        run.ranOut() || (reservedMib < facts.nodeAskedMib() && facts.nodeNeedMib() > reservedMib);
    if (run.finishedWell() || missed || facts.stepsNameMemory()) {
      float part =
          (float) Demand.withHeadroom((long) facts.nodeNeedMib() << 20)
              / ((long) facts.nodeAskedMib() << 20);
      add(
          facts.kind(),
          new Lesson(
              (int) run.id(),
              (int) run.end(),
              part,
              run.finishedWell(),
              missed,
              facts.stepsNameMemory()));
    }
  }

  /** Of a sized run that was requeued, whose figure is not its full need. */
  public void learnMiss(Kind kind, long job, long end) {
    add(kind, new Lesson((int) job, (int) end, 0, false, true, false));
  }

  private void add(Kind kind, Lesson lesson) {
    Map<Kind, List<Lesson>> kinds =
        byUser.computeIfAbsent(kind.uid(), absent -> new LinkedHashMap<>());
    List<Lesson> lessons =
        Objects.requireNonNullElseGet(kinds.remove(kind), () -> new ArrayList<>(1));
    kinds.put(kind, lessons);
    if (kinds.size() > MOST_KINDS) {
      kinds.remove(kinds.keySet().iterator().next());
    }
    lessons.removeIf(known -> known.job() == lesson.job() && known.end() == lesson.end());
    int place = lessons.size();
    while (place > 0 && Integer.compareUnsigned(lessons.get(place - 1).end(), lesson.end()) > 0) {
      place--;
    }
    lessons.add(place, lesson);
    if (lessons.size() > KEPT_RUNS) {
      lessons.remove(0);
    }
  }

  public Verdict judge(Kind kind) {
    List<Lesson> lessons = byUser.getOrDefault(kind.uid(), Map.of()).getOrDefault(kind, List.of());
    double[] parts = lessons.stream().filter(Lesson::isGood).mapToDouble(Lesson::part).toArray();
    long misses = lessons.stream().filter(Lesson::missed).count();
    if (lessons.stream().anyMatch(Lesson::stepsNameMemory)) {
      return Verdict.leave("the steps of such jobs name their own memory");
    }
    if (misses > MOST_MISSES) {
      return Verdict.leave(
          misses + " of the last " + lessons.size() + " such jobs needed more than was reserved");
    }
    if (parts.length < FEWEST_RUNS) {
      return Verdict.leave(
          "only " + parts.length + " such jobs have finished well, and it takes " + FEWEST_RUNS);
    }
    // The middle one of the last three follows a drift, and not an outlier.
    double[] latest = Arrays.stream(parts, parts.length - 3, parts.length).sorted().toArray();
    Arrays.sort(parts);
    // Two outliers in a row are misses too, and must not count twice.
    double part =
        Math.max(parts[(3 * parts.length - 1) / 4] * (1 + MORE_FOR_A_MISS * misses), latest[1]);
    return part > LARGEST_PART
        ? Verdict.leave("such jobs need most of what they ask for")
        : new Verdict(
            part,
            "that covers most of the last "
                + parts.length
                + " such jobs"
                + (misses == 0 ? "" : ", with more for the " + misses + " that fell short"));
  }
}

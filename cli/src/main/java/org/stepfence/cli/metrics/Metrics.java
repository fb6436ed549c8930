package org.stepfence.cli.metrics;

import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.stepfence.api.LimitKind;
import org.stepfence.cli.status.Status;
import org.stepfence.proctrack.report.LimitRecord;
import org.stepfence.proctrack.state.Counters;

/** Gauges from the live tree, and counters since the machine booted. */
public record Metrics(List<Family> metrics) {
  public static Metrics of(Status status, Map<String, Long> counters) {
    List<Family> all = new ArrayList<>(Gauges.of(status));
    all.add(
        counter(
            "steps_total",
            "Steps that were launched or refused.",
            counters.getOrDefault(Counters.STEPS, 0L)));
    all.add(
        counter(
            "refusals_total",
            "Steps that were refused.",
            counters.getOrDefault(Counters.REFUSALS, 0L)));
    all.add(kills(counters));
    all.add(hooks(counters));
    return new Metrics(all);
  }

  private static Family counter(String name, String help, long value) {
    Family family = Family.of(name, Family.Type.COUNTER, help);
    family.add(Map.of(), value);
    return family;
  }

  // Each kind starts at 0, so that a rate shows its first kill.
  private static Family kills(Map<String, Long> counters) {
    Family family =
        Family.of(
            "kills_total",
            Family.Type.COUNTER,
            "Processes killed for memory, by the limit that they hit.");
    Stream.concat(
            Stream.of(LimitKind.values()).map(kind -> kind.name().toLowerCase(Locale.ROOT)),
            Stream.of(LimitRecord.NUMA_NODE, "unknown"))
        .forEach(
            kind ->
                family.add(
                    Map.of("limit", kind), counters.getOrDefault(Counters.KILLS + kind, 0L)));
    return family;
  }

  private static Family hooks(Map<String, Long> counters) {
    Family family =
        Family.of(
            "hook_duration_seconds", Family.Type.HISTOGRAM, "Time that hooks took in the JVM.");
    for (String name : new TreeSet<>(counters.keySet())) {
      if (name.startsWith(Counters.HOOK) && name.endsWith(".nanos")) {
        addHook(family, name.substring(Counters.HOOK.length(), name.lastIndexOf('.')), counters);
      }
    }
    return family;
  }

  private static void addHook(Family family, String hook, Map<String, Long> counters) {
    List<Long> bounds = Counters.BUCKET_BOUNDS_MILLIS;
    long calls = 0;
    for (int i = 0; i <= bounds.size(); i++) {
      calls += counters.getOrDefault(Counters.HOOK + hook + ".bucket." + i, 0L);
      String bound =
          i == bounds.size()
              ? "+Inf"
              : BigDecimal.valueOf(bounds.get(i), 3).stripTrailingZeros().toPlainString();
      family.add("_bucket", Map.of("hook", hook, "le", bound), BigDecimal.valueOf(calls));
    }
    family.add(
        "_sum",
        Map.of("hook", hook),
        BigDecimal.valueOf(counters.getOrDefault(Counters.HOOK + hook + ".nanos", 0L), 9));
    family.add("_count", Map.of("hook", hook), BigDecimal.valueOf(calls));
  }
}

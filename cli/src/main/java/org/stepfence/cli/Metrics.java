package org.stepfence.cli;

import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.TreeMap;
import org.stepfence.accounting.Counters;
import org.stepfence.accounting.LimitRecord;
import org.stepfence.api.LimitKind;
import org.stepfence.proctrack.query.Status;
import org.stepfence.spi.Text;

/** Gauges from the live tree, and counters since the machine booted. */
record Metrics(List<Family> metrics) {
  /** One metric with its samples. Its type is Prometheus's word. */
  record Family(String name, String type, String help, List<Sample> samples) {

    /** A histogram's samples have names of their own. */
    record Sample(String name, Map<String, String> labels, BigDecimal value) {}

    void add(Map<String, String> labels, long value) {
      add("", labels, BigDecimal.valueOf(value));
    }

    void add(String suffix, Map<String, String> labels, BigDecimal value) {
      samples.add(new Sample(name + suffix, new TreeMap<>(labels), value));
    }
  }

  /** {@code serviceIsUp} is empty on a machine that has no use for the node service. */
  static Metrics of(
      Status status,
      Map<String, Long> counts,
      boolean configIsValid,
      Optional<Boolean> serviceIsUp) {
    Metrics all = new Metrics(new ArrayList<>());
    Gauges.add(all, status);
    all.gauge(
            "config_valid",
            "0 while the config is broken, even if the last good one stands in for it.")
        .add(Map.of(), configIsValid ? 1 : 0);
    Family service = all.gauge("service_up", "0 while the node service does not answer.");
    serviceIsUp.ifPresent(isUp -> service.add(Map.of(), isUp ? 1 : 0));
    Family rounds =
        all.counter("sizer_rounds", "Rounds that 'stepfence size --watch' has finished here.");
    Optional.ofNullable(counts.get(Counters.SIZER_ROUNDS))
        .ifPresent(count -> rounds.add(Map.of(), count));
    Family gaveWay = all.counter("gave_way", "Kills for other jobs' sake, by what the job held.");
    gaveWay.add(Map.of("held", "share"), counts.getOrDefault(Counters.KILLS_WITHIN_SHARE, 0L));
    gaveWay.add(Map.of("held", "loan"), counts.getOrDefault(Counters.BORROWERS_KILLS, 0L));
    all.counter("steps", "Steps that were launched or refused.")
        .add(Map.of(), counts.getOrDefault(Counters.STEPS, 0L));
    all.counter("refusals", "Steps that were refused.")
        .add(Map.of(), counts.getOrDefault(Counters.REFUSALS, 0L));
    all.counter("stalls", "Jobs that were found thrashing at a limit of their own.")
        .add(Map.of(), counts.getOrDefault(Counters.STALLS, 0L));
    all.counter(
            "max_processes_reached",
            "Jobs in which MaxProcesses kept a process or thread from starting.")
        .add(Map.of(), counts.getOrDefault(Counters.PROCESS_LIMITS, 0L));
    Family kills = all.counter("kills", "Processes killed for memory, by the limit that they hit.");
    // Every kind is there, so that a rate shows its first kill.
    List<String> kinds = new ArrayList<>();
    for (LimitKind kind : LimitKind.values()) {
      kinds.add(kind.name().toLowerCase(Locale.ROOT));
    }
    kinds.addAll(List.of(LimitRecord.NUMA_NODE, "unknown"));
    for (String kind : kinds) {
      kills.add(Map.of("limit", kind), counts.getOrDefault(Counters.KILLS + kind, 0L));
    }
    Family hooks =
        all.family("hook_duration_seconds", "histogram", "Time that hooks took in the JVM.");
    for (String name : counts.keySet()) {
      if (name.startsWith(Counters.HOOK) && name.endsWith(".nanos")) {
        addHook(hooks, name.substring(Counters.HOOK.length(), name.lastIndexOf('.')), counts);
      }
    }
    return all;
  }

  Family gauge(String name, String help) {
    return family(name, "gauge", help);
  }

  private Family counter(String name, String help) {
    return family(name + "_total", "counter", help);
  }

  private Family family(String name, String type, String help) {
    Family family = new Family("stepfence_" + name, type, help, new ArrayList<>());
    metrics.add(family);
    return family;
  }

  private static void addHook(Family family, String hook, Map<String, Long> counts) {
    List<Long> bounds = Counters.BUCKET_BOUNDS_MILLIS;
    long calls = 0;
    for (int i = 0; i <= bounds.size(); i++) {
      calls += counts.getOrDefault(Counters.HOOK + hook + ".bucket." + i, 0L);
      String bound =
          i == bounds.size()
              ? "+Inf"
              : BigDecimal.valueOf(bounds.get(i), 3).stripTrailingZeros().toPlainString();
      family.add("_bucket", Map.of("hook", hook, "le", bound), BigDecimal.valueOf(calls));
    }
    long nanos = counts.getOrDefault(Counters.HOOK + hook + ".nanos", 0L);
    family.add("_sum", Map.of("hook", hook), BigDecimal.valueOf(nanos, 9));
    family.add("_count", Map.of("hook", hook), BigDecimal.valueOf(calls));
  }

  /** In Prometheus's text format. */
  List<String> lines() {
    List<String> lines = new ArrayList<>();
    for (Family family : metrics) {
      if (!family.samples().isEmpty()) {
        lines.add("# HELP " + family.name() + " " + family.help());
        lines.add("# TYPE " + family.name() + " " + family.type());
        family.samples().forEach(sample -> lines.add(line(sample)));
      }
    }
    return lines;
  }

  private static String line(Family.Sample sample) {
    StringJoiner labels = new StringJoiner(",", "{", "}").setEmptyValue("");
    sample.labels().forEach((name, value) -> labels.add(name + "=\"" + escaped(value) + "\""));
    return sample.name() + labels + " " + sample.value().toPlainString();
  }

  private static String escaped(String value) {
    return Text.printable(value).replace("\\", "\\\\").replace("\"", "\\\"");
  }
}

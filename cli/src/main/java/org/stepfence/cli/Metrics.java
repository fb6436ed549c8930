package org.stepfence.cli;

import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import org.stepfence.proctrack.Node;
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

  static Metrics of(Status status, Node.Totals totals, boolean configIsValid) {
    Metrics all = new Metrics(new ArrayList<>());
    Gauges.add(all, status);
    all.gauge(
            "config_valid",
            "0 while the config is broken, even if the last good one stands in for it.")
        .add(Map.of(), configIsValid ? 1 : 0);
    all.counter("steps", "Steps that were launched or refused.").add(Map.of(), totals.steps());
    all.counter("refusals", "Steps that were refused.").add(Map.of(), totals.refusals());
    all.counter("stalls", "Jobs that were found thrashing at a limit of their own.")
        .add(Map.of(), totals.stalls());
    all.counter(
            "max_processes_reached",
            "Jobs in which MaxProcesses kept a process or thread from starting.")
        .add(Map.of(), totals.processLimits());
    Family kills = all.counter("kills", "Processes killed for memory, by the limit that they hit.");
    totals.kills().forEach((kind, count) -> kills.add(Map.of("limit", kind), count));
    Family hooks =
        all.family("hook_duration_seconds", "histogram", "Time that hooks took in the JVM.");
    totals.hooks().forEach(hook -> addHook(hooks, hook));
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

  private static void addHook(Family family, Node.HookTimes hook) {
    BiConsumer<String, Long> bucket =
        (bound, calls) ->
            family.add(
                "_bucket", Map.of("hook", hook.name(), "le", bound), BigDecimal.valueOf(calls));
    for (Map.Entry<Long, Long> within : hook.callsWithinMillis().entrySet()) {
      BigDecimal seconds = BigDecimal.valueOf(within.getKey(), 3).stripTrailingZeros();
      bucket.accept(seconds.toPlainString(), within.getValue());
    }
    bucket.accept("+Inf", hook.calls());
    family.add("_sum", Map.of("hook", hook.name()), BigDecimal.valueOf(hook.nanos(), 9));
    family.add("_count", Map.of("hook", hook.name()), BigDecimal.valueOf(hook.calls()));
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

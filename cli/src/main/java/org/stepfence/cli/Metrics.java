package org.stepfence.cli;

import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.StringJoiner;
import org.stepfence.proctrack.Node;
import org.stepfence.proctrack.query.Status;
import org.stepfence.spi.Text;

/** Gauges from the live tree, and counters since the machine booted. */
record Metrics(List<MetricFamily> metrics) {
  static Metrics of(Status status, Node.Totals totals, boolean configIsValid) {
    List<MetricFamily> all = new ArrayList<>(Gauges.of(status));
    MetricFamily config =
        MetricFamily.of(
            "config_valid",
            MetricFamily.Type.GAUGE,
            "0 while the config is broken, even if the last good one stands in for it.");
    config.add(Map.of(), configIsValid ? 1 : 0);
    all.add(config);
    all.add(counter("steps_total", "Steps that were launched or refused.", totals.steps()));
    all.add(counter("refusals_total", "Steps that were refused.", totals.refusals()));
    all.add(
        counter(
            "stalls_total",
            "Jobs that were found thrashing at a limit of their own.",
            totals.stalls()));
    all.add(
        counter(
            "max_processes_reached_total",
            "Jobs in which MaxProcesses kept a process or thread from starting.",
            totals.processLimits()));
    all.add(kills(totals));
    all.add(hooks(totals));
    return new Metrics(all);
  }

  private static MetricFamily counter(String name, String help, long value) {
    MetricFamily family = MetricFamily.of(name, MetricFamily.Type.COUNTER, help);
    family.add(Map.of(), value);
    return family;
  }

  private static MetricFamily kills(Node.Totals totals) {
    MetricFamily family =
        MetricFamily.of(
            "kills_total",
            MetricFamily.Type.COUNTER,
            "Processes killed for memory, by the limit that they hit.");
    totals.kills().forEach((kind, count) -> family.add(Map.of("limit", kind), count));
    return family;
  }

  private static MetricFamily hooks(Node.Totals totals) {
    MetricFamily family =
        MetricFamily.of(
            "hook_duration_seconds",
            MetricFamily.Type.HISTOGRAM,
            "Time that hooks took in the JVM.");
    totals.hooks().forEach(hook -> addHook(family, hook));
    return family;
  }

  private static void addHook(MetricFamily family, Node.HookTimes hook) {
    hook.callsWithinMillis()
        .forEach(
            (millis, calls) ->
                family.add(
                    "_bucket",
                    Map.of(
                        "hook",
                        hook.name(),
                        "le",
                        BigDecimal.valueOf(millis, 3).stripTrailingZeros().toPlainString()),
                    BigDecimal.valueOf(calls)));
    family.add(
        "_bucket", Map.of("hook", hook.name(), "le", "+Inf"), BigDecimal.valueOf(hook.calls()));
    family.add("_sum", Map.of("hook", hook.name()), BigDecimal.valueOf(hook.nanos(), 9));
    family.add("_count", Map.of("hook", hook.name()), BigDecimal.valueOf(hook.calls()));
  }

  /** In Prometheus's text format. */
  List<String> lines() {
    List<String> lines = new ArrayList<>();
    for (MetricFamily family : metrics) {
      if (!family.samples().isEmpty()) {
        lines.add("# HELP " + family.name() + " " + family.help());
        lines.add("# TYPE " + family.name() + " " + family.type().name().toLowerCase(Locale.ROOT));
        family.samples().forEach(sample -> lines.add(line(sample)));
      }
    }
    return lines;
  }

  private static String line(MetricFamily.Sample sample) {
    StringJoiner labels = new StringJoiner(",", "{", "}").setEmptyValue("");
    sample.labels().forEach((name, value) -> labels.add(name + "=\"" + escaped(value) + "\""));
    return sample.name() + labels + " " + sample.value().toPlainString();
  }

  private static String escaped(String value) {
    return Text.printable(value).replace("\\", "\\\\").replace("\"", "\\\"");
  }
}

package org.stepfence.cli;

import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** One metric with its samples. */
record MetricFamily(String name, Type type, String help, List<Sample> samples) {
  enum Type {
    COUNTER,
    GAUGE,
    HISTOGRAM
  }

  /** A histogram's samples have names of their own. */
  record Sample(String name, Map<String, String> labels, BigDecimal value) {}

  static MetricFamily of(String name, Type type, String help) {
    return new MetricFamily("stepfence_" + name, type, help, new ArrayList<>());
  }

  void add(Map<String, String> labels, long value) {
    add("", labels, BigDecimal.valueOf(value));
  }

  void add(String suffix, Map<String, String> labels, BigDecimal value) {
    samples.add(new Sample(name + suffix, new TreeMap<>(labels), value));
  }
}

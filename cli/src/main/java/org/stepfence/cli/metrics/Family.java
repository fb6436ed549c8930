package org.stepfence.cli.metrics;

import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** One metric with its samples. */
public record Family(String name, Type type, String help, List<Sample> samples) {
  public enum Type {
    COUNTER,
    GAUGE,
    HISTOGRAM
  }

  /** A histogram's samples have names of their own. */
  public record Sample(String name, Map<String, String> labels, BigDecimal value) {}

  static Family of(String name, Type type, String help) {
    return new Family("stepfence_" + name, type, help, new ArrayList<>());
  }

  void add(Map<String, String> labels, long value) {
    add("", labels, BigDecimal.valueOf(value));
  }

  void add(String suffix, Map<String, String> labels, BigDecimal value) {
    samples.add(new Sample(name + suffix, new TreeMap<>(labels), value));
  }
}
